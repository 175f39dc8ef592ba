package conformance

import (
	"os"
	"testing"

	"ultraplan/agent"
)

func testExcerpts(t *testing.T, b bench, a agent.Agent) {
	dir := folder(t, map[string]string{
		"read.txt": "known already\n", "sub/new.txt": "dial db://u:LEAK-url@db\n", "sub/AGENTS.md": "MARK-sub", "sub/CLAUDE.md": "MARK-sub",
	})
	b.api.Add(rule{Calls: []call{read(dir + "/read.txt")}, CachedTokens: 7000}, rule{Text: "Done."})
	s := b.start(t, a, agent.Spec{Dir: dir})
	if got := s.send("Read it.").turn(); got.cached != 7000 {
		t.Errorf("%d tokens came from the cache, want 7000", got.cached)
	}
	cited := []agent.Citation{{Path: "read.txt"}, {Path: "sub/new.txt"}}
	handed := s.Excerpts(cited)
	holds(t, handed, "1\tdial db://u:", "MARK-sub")
	lacks(t, handed, "LEAK", "known already")

	must(t, os.WriteFile(dir+"/read.txt", []byte("changed since\n"), 0o644))
	handed = s.Excerpts(cited)
	holds(t, handed, "1\tchanged since")
	lacks(t, handed, "dial", "MARK-sub")
}

func testEditingExcerpts(t *testing.T, b bench, a agent.Agent) {
	dir := folder(t, map[string]string{"a.txt": "one\n", "b.txt": "still readable\n"})
	spec := executing(dir)
	if a.Name() == "claude" {
		spec.Model = "claude-opus-4-6" // with which its Edit insists on a Read
	}
	b.api.Add(rule{Calls: []call{use("Edit", args{"file_path": dir + "/a.txt", "old_string": "one", "new_string": "two"}), read(dir + "/b.txt")}}, rule{Text: "Done."})
	s := b.start(t, a, spec)
	s.Excerpts([]agent.Citation{{Path: "a.txt", Changed: true}, {Path: "b.txt", Changed: true}})
	s.send("Edit it.").turn()
	b.api.WaitFor(t, "still readable")
	edited, err := os.ReadFile(dir + "/a.txt")
	must(t, err)
	holds(t, string(edited), "two")
}
