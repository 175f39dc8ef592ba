package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")
	markdownLink = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	codeOrFence  = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	longFlag     = regexp.MustCompile(`(?:^|\s)(--[a-z][a-z-]*)`)
)

// manual returns the text of the README and of every page, by path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../../../README.md") {
		content, err := os.ReadFile(path)
		must(t, err)
		pages[path] = string(content)
	}
	return pages
}

func shopProject(t *testing.T) *project {
	t.Helper()
	return newProject(t, map[string]string{
		"go.mod":         "module shop\n\ngo 1.22\n",
		"README.md":      "# Shop\n\nTotals are in `cart/total.go`.\n",
		"cart/total.go":  "package cart\n\n// Total adds up the prices.\nfunc Total(prices []int) (sum int) {\n\tfor _, p := range prices {\n\t\tsum += p\n\t}\n\treturn sum\n}\n",
		"orders/list.go": "package orders\n\n// List returns the orders.\nfunc List() []string { return nil }\n",
	})
}

// A block marked sh that begins with the program's name needs no agent and no terminal, and must succeed.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	ran := 0
	for path, page := range manual(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			if block[1] != "sh" || !strings.HasPrefix(block[2], "ultraplan") {
				continue
			}
			ran++
			p := shopProject(t)
			cmd := exec.Command("sh", "-ec", block[2])
			cmd.Dir, cmd.Env = p.dir, p.env
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s:\n%s%v\n%s", path, block[2], err, out)
			}
		}
	}
	if ran < 5 {
		t.Errorf("only %d blocks of commands were found", ran)
	}
}

// The other examples need an agent or a person, so only their spelling is checked.
func TestTheManualsFlagsExist(t *testing.T) {
	t.Parallel()
	p := shopProject(t)
	for path, page := range manual(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			for line := range strings.Lines(block[2]) {
				words := strings.Fields(strings.TrimPrefix(line, "$ "))
				if len(words) < 2 || words[0] != "ultraplan" {
					continue
				}
				help := p.run(words[1], "--help").stdout
				if strings.HasPrefix(words[1], "-") {
					help = p.run("--help").stdout
				}
				command, _, _ := strings.Cut(line, "#")
				for _, flag := range longFlag.FindAllStringSubmatch(command, -1) {
					if !strings.Contains(help, flag[1]+" ") {
						t.Errorf("%s: the help has no %s, as in: %s", path, flag[1], line)
					}
				}
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(codeOrFence.ReplaceAllString(page, "code"), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages["../../../README.md"], "(docs/"+name+")") {
			t.Errorf("the README does not link to docs/%s", name)
		}
	}
}
