package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"ultraplan/tui/cli"
)

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	root := cli.Commands()
	page := manPage(root, "v1.0.0", "2027-01-31")
	for _, cmd := range append(root.Commands(), root) {
		if !cmd.Hidden && cmd.Name() != "help" && !strings.Contains(page, roff(cmd.CommandPath())) {
			t.Errorf("no %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !cmd.Hidden && !flag.Hidden && !strings.Contains(page, roff("--"+flag.Name)) {
				t.Errorf("no --%s of %s", flag.Name, cmd.Name())
			}
		})
	}
	if got, want := roff(".a\n.b -c\\"), "\\&.a\n\\&.b \\-c\\e"; got != want {
		t.Errorf("escaped as %q, want %q", got, want)
	}
}
