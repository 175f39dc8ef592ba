package execute

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestACommandWithoutItsProgramStaysOutOfTheRun(t *testing.T) {
	g := newRig(t)
	g.job.Plan = "# Greet\n## Steps\n1. Edit `a.txt`\n## Verification\n- `./probe.sh`\n- `make test`\n"
	for range 2 {
		if checks := g.open().Snapshot().Checks; !slices.Equal(checks.Commands, []string{"make test"}) || len(checks.Manual) != 1 {
			t.Fatalf("the checks are %+v", checks)
		}
		// What the approval listed as not run does not begin to run once the file is there.
		if err := os.WriteFile(filepath.Join(g.job.Dir, "probe.sh"), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
}
