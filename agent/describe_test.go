package agent

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDescribeFindsThePathThatIsUsed(t *testing.T) {
	for _, test := range [][3]string{
		{"Read", `{"file_path": "src/../a.go"}`, "/repo/a.go"},
		{"Write", `{"file_path": " ~/.bashrc "}`, "/home/.bashrc"},
		{"Write", `{"file_path": "/etc/x", "FILE_PATH": "a.go"}`, "/etc/x"},
		{"Grep", `{"pattern": "/x"}`, "/repo"},
		{"Glob", `{"pattern": "/etc/**/*.conf", "path": "src"}`, "/etc"},
		{"Glob", `{"pattern": "../../*", "path": "src"}`, "/"},
		{"mcp__fs__read", `{"path": "/x"}`, ""},
	} {
		if got := (Call{Tool: test[0], Input: []byte(test[1])}).Describe("/repo", "/home").Path; got != test[2] {
			t.Errorf("%v gave %q", test, got)
		}
	}
}

func TestRecordFollowsNoSymlink(t *testing.T) {
	spec := Spec{ConfigDir: t.TempDir()}
	target, record := filepath.Join(t.TempDir(), "target"), filepath.Join(spec.ConfigDir, "settings.json")
	if err := os.Symlink(target, record); err != nil {
		t.Fatal(err)
	}
	if err := spec.Record("settings.json", []byte("{}")); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(target); err == nil {
		t.Error("the link's target was written")
	}
	if data, _ := os.ReadFile(record); string(data) != "{}" {
		t.Errorf("the record holds %q", data)
	}
}
