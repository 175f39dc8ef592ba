// Command ultraplan is a terminal workbench for planning a code change before an agent makes it.
package main

import (
	"os"

	"ultraplan/agent/drivers"
	"ultraplan/agent/host"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/repo"
	"ultraplan/tui/cli"
)

func main() {
	// Agents and their commands need four helpers, and this executable is each.
	process.RunGuard()
	sandbox.RunInside()
	repo.RunGitStandIn()
	host.RunRelay()
	env := os.Environ()
	os.Exit(cli.Main(os.Args, drivers.All(env)...))
}
