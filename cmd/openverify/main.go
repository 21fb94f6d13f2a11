// Command openverify checks anything, and never turns "not checked" into "passed".
package main

import (
	"os"

	"github.com/openverify/openverify/internal/cli"
)

func main() { os.Exit(cli.Main()) }
