package e2e

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// leanTests holds the names of the tests that have called anyAgentWillDo.
var leanTests sync.Map

// anyAgentWillDo has a test and its subtests run the program of testdata/lean. It is not for a
// test of what an agent does, of a kill or of an earlier release.
func anyAgentWillDo(t *testing.T) { leanTests.Store(t.Name(), true) }

func leanBinary() string { return filepath.Join(filepath.Dir(binary), "lean", "ultraplan") }

// programOf is the program that a test runs.
func programOf(t testing.TB) string {
	test, _, _ := strings.Cut(t.Name(), "/")
	if _, lean := leanTests.Load(test); lean {
		return leanBinary()
	}
	return binary
}
