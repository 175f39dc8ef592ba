// Command ultraplan is a terminal workbench for planning a code change before an agent makes it.
package main

import (
	"os"

	"ultraplan/agent/driver"
	"ultraplan/agent/host"
	"ultraplan/agent/process"
	_ "ultraplan/agent/process/early"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/cli"
)

func main() {
	// Agents and their commands need three helpers, and this executable is each.
	process.RunGuard()
	repo.RunGitStandIn()
	host.RunRelay()
	os.Exit(cli.Main(os.Args, driver.Own()...))
}
