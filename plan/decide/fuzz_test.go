package decide

import (
	"bytes"
	"encoding/json"
	"testing"

	"ultraplan/plan"
)

// Any record that can be read is stable once written, and none of its text can add a step to its plan.
func FuzzRecord(f *testing.F) {
	f.Add(`{"problem":"Limit the API","steps":["one",{"action":"two","files":["a.go"],"dependencies":[1]}],"risks":["r"]}`)
	f.Add(`{"approaches":[{"branchId":"a","name":"x|y","pros":[1,null]}],"selectedApproach":"a","steps":[{"title":"t\n2. sneaked in"}]}`)
	f.Fuzz(func(t *testing.T, record string) {
		var session, again Session
		if json.Unmarshal([]byte(record), &session) != nil {
			return
		}
		written, err := json.Marshal(session)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(written, &again); err != nil {
			t.Fatalf("%s cannot be read back: %v", written, err)
		}
		if rewritten, _ := json.Marshal(again); !bytes.Equal(written, rewritten) {
			t.Errorf("%s became %s", written, rewritten)
		}
		if markdown := session.PlanMarkdown(); len(plan.Parse(markdown).Steps) > max(len(session.Steps), 1) {
			t.Errorf("%d steps became more in:\n%s", len(session.Steps), markdown)
		}
	})
}
