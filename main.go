// Command ultraplan is a terminal workbench for planning a code change before an agent makes it.
package main

import (
	"os"

	"ultraplan/agent/claude"
	"ultraplan/agent/process"
	"ultraplan/tui/cli"
)

func main() {
	process.RunGuard()
	env := os.Environ()
	os.Exit(cli.Main(os.Args, claude.New(env)))
}
