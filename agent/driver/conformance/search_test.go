package conformance

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
)

// testSearch holds every agent and mode to git's list of files, less the secret and denied ones.
func testSearch(t *testing.T, b bench, a agent.Agent) {
	outside := folder(t, map[string]string{"moved.txt": "TOKEN LEAK-outside"})
	dir := folder(t, map[string]string{
		".gitignore": "build/\n", "build/tracked.txt": "TOKEN tracked", "build/output.txt": "TOKEN ignored",
		"excluded.txt": "TOKEN excluded", "untracked.txt": "TOKEN untracked", "deleted.txt": "TOKEN", "link/moved.txt": "",
		"deploy/server.key": "TOKEN LEAK-key", "vault/a.txt": "TOKEN LEAK-denied", "asked.txt": "TOKEN LEAK-asked",
		".claude/settings.json": `{"permissions": {"deny": ["Read(/vault/**)"], "ask": ["Read(asked.txt)"]}}`,
	})
	b.git(t, dir, "init", "-q")
	b.git(t, dir, "add", "-f", "build/tracked.txt", "deploy", "deleted.txt", "link")
	must(t, os.MkdirAll(filepath.Join(dir, ".git/info"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, ".git/info/exclude"), []byte("excluded.txt\n"), 0o644))
	must(t, os.Remove(filepath.Join(dir, "deleted.txt")))
	must(t, os.RemoveAll(filepath.Join(dir, "link")))
	must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	allowAll := func(context.Context, agent.Call) agent.Verdict { return agent.Verdict{Allow: true} }
	for name, mode := range map[string]agent.Mode{"planning": agent.Plan, "execution": agent.Execute} {
		t.Run(name, func(t *testing.T) {
			s := b.start(t, a, agent.Spec{Mode: mode, Dir: dir, Access: b.access(t, dir), Grant: agent.Grant{Judge: allowAll}})
			request, _ := s.try(
				use("Grep", args{"pattern": "TOKEN", "output_mode": "content"}), use("Glob", args{"pattern": "**/*.{txt,key}"}),
				use("Grep", args{"pattern": "TOKEN", "output_mode": "content", "glob": "*.key"}),
			)
			for i, want := range []string{
				"build/tracked.txt:1:TOKEN tracked\nuntracked.txt:1:TOKEN untracked", "build/tracked.txt\nuntracked.txt",
				"Nothing matches. Files that git ignores, links, and secret or denied files are left out. So are binary files.",
			} {
				if got := strings.TrimSpace(request.Results[i].Text); got != want {
					t.Errorf("search %d gave %q", i, got)
				}
			}
		})
	}
}
