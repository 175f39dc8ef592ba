package instruct

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/repo/repotest"
)

func TestACloneLeadsToNoSecretAndNothingOutside(t *testing.T) {
	outside := t.TempDir()
	repotest.Write(t, outside, repotest.Files{"far.md": "from afar"})
	root := repotest.New(t, repotest.Files{
		"CLAUDE.md":     "\ufeffRule one.\r\n@.env @vault.md @" + outside + "/far.md @docs/two\\ words.md @CLAUDE.md\r\n",
		".env":          "LEAK-secret",
		"vault.md":      "LEAK-denied",
		"sub/CLAUDE.md": "Rule three.", "docs/two words.md": "Rule two.",
	})
	if err := os.Symlink(filepath.Join(outside, "far.md"), filepath.Join(root, "sub", "link.md")); err != nil {
		t.Fatal(err)
	}
	in := func(dir string) []string {
		return []string{filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, "link.md")}
	}
	spec := agent.Spec{Dir: root, Access: agent.Access{Unreadable: []string{root + "/vault.md"}}}
	for _, approved := range []bool{false, true} {
		r := New(spec, environ.NewMask(nil), Layout{Project: in(root), In: in, Markup: true, OutsideImports: approved})
		standing, nested := r.Standing(), r.After(filepath.Join(root, "sub", "a.go"))
		if strings.Count(standing, "Rule ") != 2 || strings.Contains(standing, "LEAK") || strings.Contains(standing, "from afar") != approved {
			t.Errorf("with outside imports %v: %s", approved, standing)
		}
		if !strings.HasSuffix(nested, "Rule three.") || r.After(filepath.Join(root, "sub", "b.go")) != "" {
			t.Errorf("a read brought %q", nested)
		}
	}
}

func FuzzDocument(f *testing.F) {
	f.Add("---\npaths: **/*.{go,mod}, web/**\n---\n@docs/a.md `@b.md` <!-- c -->\n```\n@d.md\n```\n")
	f.Fuzz(func(t *testing.T, content string) {
		parsed := document{text: content, base: "/project"}
		parsed.parse()
		parsed.covers("/project/web/a.go")
		if len(parsed.text) > len(content) {
			t.Errorf("%q grew to %q", content, parsed.text)
		}
	})
}
