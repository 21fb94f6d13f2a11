package graphs

import (
	"testing"

	"github.com/openverify/openverify/vcp"
)

func TestFingerprintsAreTheReferences(t *testing.T) {
	want := map[string]string{
		"text":       "17bac613a506f06d6a5938b44c9c987f43c5d653d0c75bea6801150cfb4ac1bf",
		"document":   "d6a43b638c3a9862c8e90756f7c01ad953d3f160a2a5d07cfca30cba143f15f3",
		"guardrail":  "15854d1d004d3e064a180b9042392c5b69cd32d41c8f02854b42d097a053abf6",
		"code":       "2ffc9ecbbd3882700e9552b4e0d6a348640e00b3fc93cd10875c84362096e39f",
		"code_spans": "212069e6351bc2cd97fff7b295054089a7c8540b0adeb6b27cf179c5c0571f2f",
	}
	for _, name := range Names() {
		document, err := Document(name)
		if err != nil {
			t.Fatal(err)
		}
		definition, err := vcp.Parse[vcp.Definition](document.AppendJSON(nil))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := vcp.Fingerprint(definition); got != "local-sha256:"+want[name] {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}
