package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/process"
)

func TestAHelperStartsWithoutTheScreensLibraries(t *testing.T) {
	p := newFolder(t, nil)
	p.setenv("GODEBUG=inittrace=1")
	for _, library := range []string{"chroma/v2/lexers @", "chroma/v2/styles @", "bluemonday/css @"} {
		p.shows(p.run("--version").stderr, library)
		for _, helper := range []string{process.GuardArgument, "__sandbox"} {
			if trace := p.run(helper, "", p.path("absent")).stderr; strings.Contains(trace, library) {
				t.Errorf("%s initialises %s", helper, library)
			}
		}
	}
}
