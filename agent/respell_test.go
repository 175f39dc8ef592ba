package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ultraplan/plan/ask"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestArgumentsAsModelsSpellThem(t *testing.T) {
	type arguments struct {
		FilePath  string         `json:"file_path"`
		Limit     int            `json:"limit,omitempty"`
		Final     bool           `json:"final,omitempty"`
		Risks     []string       `json:"risks,omitempty"`
		Questions []ask.Question `json:"questions,omitempty"`
	}
	tool := NewTool("tool", "", func(_ context.Context, a arguments) (string, error) { return fmt.Sprint(a), nil })
	for given, want := range map[string]string{
		`{"filePath": "[1]", "limit": null, "other": null}`:                                           "{[1] 0 false [] []}",
		`{"path": "a", "limit": "20", "final": "True", "risks": "[\"x\", \"y\"]"}`:                    "{a 20 true [x y] []}",
		`{"file_path": "a", "limit": 3.0, "risks": "404"}`:                                            "{a 3 false [404] []}",
		`{"file_path": "a", "questions": {"question": "Q", "multiSelect": true, "options": ["yes"]}}`: "{a 0 false [] [{Q  [{yes }] true}]}",
		`{"file_path": "a", "path": "b"}`:                                                             `["path"]`,
		`{"file_path": "a", "colour": "red"}`:                                                         "which takes file_path, limit, final, risks, questions",
		`{"file_path": "a", "limit": "many"}`:                                                         "bad arguments",
		`{"file_path": 7}`:                                                                            "bad arguments",
		`{"file_path": null}`:                                                                         "bad arguments",
	} {
		got, err := tool.Run(t.Context(), json.RawMessage(given))
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s gave %s, %v", given, got, err)
		}
	}
}

func TestGitTakesACommandLine(t *testing.T) {
	r, err := repo.Open(repotest.New(t, repotest.Files{"a.txt": "one"}))
	if err != nil {
		t.Fatal(err)
	}
	for _, given := range []string{`{"args": "git ls-files -- a.txt"}`, `{"args": "[\"ls-files\"]"}`} {
		if got, err := GitTool(r).Run(t.Context(), json.RawMessage(given)); !strings.Contains(got, "a.txt") {
			t.Errorf("%s gave %q, %v", given, got, err)
		}
	}
}
