package expression

import (
	"os"
	"regexp"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

func TestExamplesInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	data := jsonvalue.MustParse(string(regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1]))
	blocks := regexp.MustCompile("(?s)```cel\n(.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, block := range blocks {
		wantTrue(t, data, regexp.MustCompile(".+").FindAllString(string(block[1]), -1)...)
	}
}
