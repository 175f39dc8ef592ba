package execute

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/plan/secret"
	"ultraplan/plan/state"
)

// maxShown is the size in bytes of the largest file whose changes are drawn.
const maxShown = 1 << 20

// diff is the text of a Diff entry.
func (r *Run) diff(e state.Edit) string {
	name := r.short(e.Path)
	if e.After == nil {
		return name + " (the edit was cut short)"
	}
	before, errBefore := r.load(e.Before.Hash)
	after, errAfter := r.load(e.After.Hash)
	switch {
	case errBefore != nil || errAfter != nil:
		return name + " (its saved copies are gone)"
	case secret.IsFile(name):
		return name + " (named like a secret, so not shown)"
	case len(before)+len(after) > 2*maxShown || !utf8.ValidString(before+after):
		return name + " (too large to show, or not text)"
	case e.Before.Hash == "":
		name += " (new)"
	case e.After.Hash == "":
		name += " (deleted)"
	}
	return name + "\n" + hunks(before, after)
}

func hunks(before, after string) string {
	unified := udiff.Unified("", "", before, after)
	return strings.TrimSuffix(unified[max(strings.Index(unified, "@@"), 0):], "\n")
}

// Diffs are the edits of a step or a fix, each as the text of a Diff entry.
func (r *Run) Diffs(step int) []string {
	r.mu.Lock()
	edits := slices.Clone(r.history.Work[step].Edits)
	r.mu.Unlock()
	var diffs []string
	for _, e := range edits {
		diffs = append(diffs, r.diff(e))
	}
	return diffs
}

// proposed shows what an edit tool is about to write.
func proposed(call agent.Call) string {
	var input struct {
		Old     string  `json:"old_string"`
		New     string  `json:"new_string"`
		Content *string `json:"content"`
	}
	if !isEdit(call) || json.Unmarshal(call.Input, &input) != nil {
		return ""
	}
	if input.Content == nil {
		return hunks(input.Old+"\n", input.New+"\n")
	}
	_, now, _ := readVersion(permit.Resolve(call.Path)) // what cannot be read is shown as new
	return hunks(now, *input.Content)
}
