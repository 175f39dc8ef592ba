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
		All     bool    `json:"replace_all"`
		Content *string `json:"content"`
	}
	if !isEdit(call) || json.Unmarshal(call.Input, &input) != nil {
		return ""
	}
	_, now, _ := readVersion(permit.Resolve(call.Path)) // what cannot be read is shown as new
	if input.Content != nil {
		return hunks(now, *input.Content)
	}
	// The tools match a file whatever its line ends.
	unix := strings.NewReplacer("\r\n", "\n").Replace
	now = unix(now)
	old, replacement := unix(input.Old), unix(input.New)
	switch {
	case old == "" && now == "":
		return hunks("", replacement)
	case old == "" || !strings.Contains(now, old) || secret.IsFile(call.Path):
		// There is no place to name, or the lines around it are not to be shown.
		_, lines, _ := strings.Cut(hunks(old+"\n", replacement+"\n"), "\n")
		return lines
	case input.All:
		return hunks(now, strings.ReplaceAll(now, old, replacement))
	}
	return hunks(now, strings.Replace(now, old, replacement, 1))
}
