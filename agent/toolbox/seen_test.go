package toolbox

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"ultraplan/agent"
)

func TestAWriteDoesNotWipeWhatWasSavedSinceTheRead(t *testing.T) {
	allow := func(context.Context, agent.Call) agent.Verdict { return agent.Verdict{Allow: true} }
	b := open(t, agent.Spec{Mode: agent.Execute, Grant: agent.Grant{Judge: allow}}, map[string]string{"a.txt": "one\n"})
	const read, write = `{"file_path": "a.txt"}`, `{"file_path": "a.txt", "content": "one two\n"}`
	b.expect("Read", read, "one")
	b.expect("Write", write, "Saved")
	b.expect("Edit", `{"file_path": "a.txt", "old_string": "two", "new_string": "2"}`, "Saved")
	b.expect("Write", write, "Saved")
	if err := os.WriteFile(filepath.Join(b.spec.Dir, "a.txt"), []byte("one two\nmine\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	b.expect("Edit", `{"file_path": "a.txt", "old_string": "two", "new_string": "2"}`, "Saved")
	b.expect("Write", write, "changed since you read it")
	b.expect("Read", read, "mine")
	b.expect("Write", write, "Saved")
}

func TestAWriteDoesNotReplaceWhatWasNeverRead(t *testing.T) {
	allow := func(context.Context, agent.Call) agent.Verdict { return agent.Verdict{Allow: true} }
	b := open(t, agent.Spec{Mode: agent.Execute, Grant: agent.Grant{Judge: allow}}, map[string]string{"a.txt": "one two\n", "empty": ""})
	b.expect("Write", `{"file_path": "a.txt", "content": "x"}`, "you have not read it")
	b.expect("Edit", `{"file_path": "a.txt", "old_string": "two", "new_string": "2"}`, "Saved")
	b.expect("Write", `{"file_path": "a.txt", "content": "x"}`, "you have not read it")
	b.expect("Write", `{"file_path": "empty", "content": "x"}`, "Saved")
	b.expect("Edit", `{"file_path": "new", "old_string": "", "new_string": "x"}`, "Saved")
	b.expect("Write", `{"file_path": "new", "content": "y"}`, "Saved")
}
