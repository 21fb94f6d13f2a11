// Package stdiotest lets a test binary play provider programs, sound and faulty.
package stdiotest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

const marker = "play-provider"

// Served is the role of a program that calls provider.Serve with [Sample].
const Served = "served"

// Main plays a provider and exits if the binary was started by a [Spec]. Call it first in TestMain.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != marker {
		// The race detector would make each child sleep for a second as it exits.
		os.Setenv("GORACE", "atexit_sleep_ms=0")
		return
	}
	if role := os.Args[2]; role != Served {
		play(role)
	} else if err := provider.Serve(Sample()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Spec starts the test binary in a role: [Served], "" for a sound provider that
// speaks the wire itself, or the name of a quirk in fake.go.
func Spec(role string) stdio.Spec {
	return stdio.Spec{Argv: []string{os.Args[0], marker, role}}
}

// Python starts a provider that is written with the reference's helper. Its
// capability com.example.short passes a "text" of at most five characters.
func Python(t testing.TB) stdio.Spec {
	script := filepath.Join(testenv.Root(), "internal", "stdio", "stdiotest", "testdata", "helper.py")
	return stdio.Spec{Argv: []string{testenv.Reference(t, "python"), script}}
}

type sampleInput struct {
	Do string `json:"do"`
}

// Sample offers com.example.sample, which passes unless its input "do" says otherwise.
func Sample() provider.Provider {
	return provider.New("com.example.sample", func(ctx context.Context, in sampleInput, _ provider.NoConfig) (any, error) {
		switch in.Do {
		case "fail":
			return provider.Fail("asked to"), nil
		case "print":
			fmt.Println("a stray line")
		case "wait":
			<-ctx.Done()
			return nil, ctx.Err()
		case "pid":
			return map[string]jsonvalue.Value{"pid": jsonvalue.Int(int64(os.Getpid()))}, nil
		}
		return provider.Pass(), nil
	})
}
