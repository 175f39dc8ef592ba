package agent

import "testing"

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
