// Command ultraplan is a terminal workbench for planning a code change before an agent makes it.
package main

import (
	"os"

	"ultraplan/tui/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
