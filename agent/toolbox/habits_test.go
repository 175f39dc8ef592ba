package toolbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/permit"
)

func TestSearchesTakeWhatModelsAreUsedTo(t *testing.T) {
	b := open(t, agent.Spec{}, map[string]string{
		"a.go": "one\nTwo two\nthree\nfour\n", "src/b.tsx": "two\n", "src/b_test.go": "two\n",
		"tall.txt": strings.Repeat("x\n", 30) + "needle\n", "image": "two\x00",
	})
	for _, test := range [][3]string{
		{"Grep", `{"pattern": "^two", "-i": true, "-n": true, "head_limit": "1", "glob": null}`, "a.go:2:Two two\n[2 more results in 2 files left out; narrow the search, or go on with offset 1]"},
		{"Grep", `{"pattern": "two", "offset": 2, "-n": false}`, "src/b_test.go:two\n"},
		{"Grep", `{"pattern": "two", "offset": 9}`, "[the results end at offset 3]"},
		{"Grep", `{"pattern": "o", "output_mode": "count", "path": "a.go"}`, "a.go:3\n"},
		{"Grep", `{"pattern": "three", "-B": 2, "-A": 9}`, "a.go-1-one\na.go-2-Two two\na.go:3:three\na.go-4-four\n"},
		{"Grep", `{"pattern": ".wo", "-o": true, "include": "a.go"}`, "a.go:2:Two\na.go:2:two\n"},
		{"Grep", `{"pattern": "two.three", "multiline": true}`, "a.go:2:Two two\na.go:3:three\n"},
		{"Grep", `{"pattern": "two", "type": "ts"}`, "src/b.tsx:1:two\n"},
		{"Grep", `{"pattern": "two", "glob": "*.go,*.{ts,tsx} !*_test.go", "output_mode": "files_with_matches"}`, "a.go\nsrc/b.tsx\n"},
		{"Grep", `{"pattern": "two", "path": "src", "glob": "src/*.go"}`, "src/b_test.go:1:two\n"},
		{"Glob", `{"pattern": "*.go"}`, "a.go\nsrc/b_test.go\n"},
		{"Glob", `{"pattern": "./*.go"}`, "a.go\n"},
		{"Read", `{"path": "a.go", "start_line": 3, "end_line": 3}`, "3\tthree\n[there is more; read on with offset 4]"},
		{"Read", `{"filePath": "a.go", "offset": "4"}`, "4\tfour\n"},
	} {
		if got := b.call(test[0], test[1]); got != test[2] {
			t.Errorf("%s %s gave %q", test[0], test[1], got)
		}
	}
	b.expect("Grep", `{"pattern": "needle", "-C": 30}`, "tall.txt-1-x")
	b.expect("Grep", `{"pattern": "two", "output_mode": "names"}`, "send content, files_with_matches or count")
	b.expect("Grep", `{"pattern": "two", "type": "cobol"}`, "nothing was searched")
	b.expect("Grep", `{"pattern": "two", "path": "image"}`, "not a text file")
	b.expect("Read", `{"file_path": "a.go", "offset": -2}`, "cannot be negative")
	if err := os.WriteFile(filepath.Join(b.spec.Dir, "odd.js"), []byte("needle('\x00')"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.expect("Grep", `{"pattern": "needle"}`, "odd.js: it is not a text file")
	if err := os.Truncate(filepath.Join(b.spec.Dir, "tall.txt"), maxFile+1); err != nil {
		t.Fatal(err)
	}
	b.expect("Grep", `{"pattern": "needle"}`, "tall.txt: it is not a regular file")
}

func TestWhatIsJudgedIsWhatRunsInAnySpelling(t *testing.T) {
	b := open(t, agent.Spec{Mode: agent.Execute}, map[string]string{"it's/here.txt": "old"})
	const edit, command = `{"path": "it's/here.txt", "oldString": "old", "newString": "new"}`, `{"cmd": "true; cat here.txt # all", "workdir": "it's"}`
	if call := b.Describe("", "edit", json.RawMessage(edit)); call.Path != filepath.Join(b.spec.Dir, "it's/here.txt") {
		t.Errorf("the judge would see %+v", call)
	}
	if call := b.Describe("", "bash", json.RawMessage(command)); !strings.HasPrefix(call.Command, "cd '"+b.spec.Dir) || !strings.Contains(call.Command, "cat here.txt") {
		t.Errorf("the judge would see %+v", call)
	}
	policy := permit.NewPolicy(agent.Rules{Allow: []string{"Bash(make:*)"}}, permit.Places{Root: b.spec.Dir, Dir: b.spec.Dir, Home: b.home})
	for workdir, want := range map[string]permit.Effect{"it's": permit.Allow, "/etc": permit.Ask} {
		call := b.Describe("", "bash", json.RawMessage(`{"command": "make", "workdir": "`+workdir+`"}`))
		if got := policy.Judge(call); got.Effect != want {
			t.Errorf("%s was judged %+v", call.Command, got)
		}
	}
	b.expect("Edit", edit, "Saved")
	b.expect("Bash", command, "new")
	b.expect("Bash", `{"command": ["bash", "-lc", "true; echo listed"], "yield_time_ms": 10, "max_output_tokens": 9}`, "listed")
	b.expect("Bash", `{"command": "true; echo ran", "workdir": "missing"}`, "error: exit code 1")
}

func TestASecretIsMaskedBeforeItIsCut(t *testing.T) {
	const url = " db://me:planted-and-long-enough-to-be-cut@host\n"
	b := open(t, agent.Spec{}, map[string]string{
		"a.txt":    strings.Repeat("x", maxMatchLine-20) + url + strings.Repeat("x", maxLine-20) + url,
		"api/.env": "API_TOKEN=planted-1\n", "app.log": "sent planted-1\n",
	})
	for _, test := range [][2]string{
		{"Grep", `{"pattern": "^x"}`},
		{"Grep", `{"pattern": "me:[^@]+", "-o": true}`},
		{"Grep", `{"pattern": "sent"}`},
		{"Read", `{"file_path": "a.txt", "offset": 2}`},
		{"Read", `{"file_path": "app.log"}`},
	} {
		if got := b.call(test[0], test[1]); strings.Contains(got, "planted") || !strings.Contains(got, "[secret") {
			t.Errorf("%s %s gave %q", test[0], test[1], got)
		}
	}
}

func TestASloppyCallIsNotMisled(t *testing.T) {
	b := open(t, agent.Spec{Mode: agent.Execute}, map[string]string{
		"app/[id]/page.tsx": "one\ntwo\n", "min.js": strings.Repeat("x", 5000) + "needle" + strings.Repeat("x", 5000),
	})
	b.expect("Glob", `{"pattern": "app/[id]/*.tsx"}`, "app/[id]/page.tsx")
	b.expect("Grep", `{"pattern": "one", "glob": "app/[id]/page.tsx"}`, "page.tsx:1:one")
	b.expect("Grep", `{"pattern": "needle"}`, "xneedlex")
	b.expect("Grep", `{"pattern": "one\\|two"}`, "a bare |")
	b.expect("Grep", `{"pattern": "one\\ntwo"}`, "set multiline")
	b.expect("Bash", `{"command": "echo ran", "outside": false, "run_in_background": false}`, "ran\n")
	if call := b.Describe("", "bash", json.RawMessage(`{"command": "make", "outside": "false"}`)); strings.Contains(string(call.Input), "outside") {
		t.Errorf("the judge would see %s", call.Input)
	}
}
