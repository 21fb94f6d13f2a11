// Stdio-provider offers one check, com.example.max_words, to any runner of the
// Provider Contract. provider.py offers the same check without a library.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

type input struct {
	Text string `json:"text"`
}

type config struct {
	Limit int `json:"limit"`
}

func maxWords(_ context.Context, in input, c config) (vcp.Result, error) {
	if words := len(strings.Fields(in.Text)); words > c.Limit {
		return provider.Fail(fmt.Sprintf("%d words, and the limit is %d", words, c.Limit)), nil
	}
	return provider.Pass(), nil
}

func main() {
	if err := provider.Serve(provider.New("com.example.max_words", maxWords)); err != nil {
		log.Fatal(err)
	}
}
