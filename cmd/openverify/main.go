// Command openverify checks anything, and never turns "not checked" into "passed".
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/openverify/openverify/internal/cli"
)

func main() {
	delayFirstCollection()
	os.Exit(cli.Main())
}

// delayFirstCollection lets a short command end without collecting garbage. The
// libraries' start-up alone nearly fills the heap at which Go first does.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(400)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
