package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ultraplan/plan/sys/text"
)

var keepPlain = flag.Bool("keep-plain", false, "write the missing files of testdata/plain")

// plainArrival is what arrives from one release of a plain program on a set-up. It does not depend
// on our code, so testdata/plain keeps it. For another release or a changed row, ask runs the program.
func plainArrival(t *testing.T, release string, command []string, row setup, ask func() string) string {
	conditions := fmt.Sprint(command, row.env, row.home, row.project, row.managed, row.launch)
	file := filepath.Join("testdata", "plain", release+"-"+text.Hash(conditions)[:12]+".txt")
	if kept, err := os.ReadFile(file); err == nil {
		return string(kept)
	}
	arrived := ask()
	if *keepPlain {
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(arrived), 0o644))
	}
	return arrived
}
