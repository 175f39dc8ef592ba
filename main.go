// Command ultraplan is a terminal workbench for planning a code change before an agent makes it.
package main

import (
	"os"

	"ultraplan/agent/drivers"
	"ultraplan/agent/host"
	"ultraplan/agent/process"
	"ultraplan/tui/cli"
)

func main() {
	// Agents need two helpers, and this executable is both.
	process.RunGuard()
	host.RunRelay()
	env := os.Environ()
	os.Exit(cli.Main(os.Args, drivers.All(env)...))
}
