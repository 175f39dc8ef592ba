package style

import (
	"os"
	"path"
	"strings"
	"testing"
)

func TestTheArchitecturePageNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	missing := map[string]bool{}
	for name := range sources(t) {
		dir := path.Dir(name)
		if dir != "." && !strings.Contains(string(page), "`"+dir+"`") {
			missing[dir] = true
		}
	}
	for dir := range missing {
		t.Errorf("docs/architecture.md does not name `%s`", dir)
	}
}
