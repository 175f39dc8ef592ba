package execute

import (
	"context"
	"encoding/json"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

const (
	// maxShown is the size in bytes of the largest file whose changes the activity draws.
	maxShown = 1 << 20
	// maxLogged is how many files of one call it shows.
	maxLogged = 10
)

// logDiffs shows a piece of work in the activity.
func (r *Run) logDiffs(span checkpoint.Span) {
	changes, _ := r.checkpoints.Changes(span.From, span.To) // recordPiece has reported any failure
	if len(changes) > maxLogged {
		r.log.Add(conversation.Diff, text.Count(len(changes), "file")+" changed\n")
	} else {
		files, _ := r.checkpoints.Diff(context.WithoutCancel(r.ctx), span.From, span.To)
		for _, file := range files {
			r.log.Add(conversation.Diff, DiffEntry(file))
		}
	}
	unrecorded, _ := r.checkpoints.Unrecorded([]checkpoint.Span{span})
	for _, file := range unrecorded {
		r.log.Add(conversation.Warning, file.Path+" changed, but it is "+string(file.Reason)+", so that cannot be shown or undone.")
	}
}

// DiffEntry is a file as the text of a Diff entry: a line with its name, and its hunks.
func DiffEntry(f checkpoint.File) string {
	name := text.Line(f.Path)
	switch {
	case secret.IsFile(f.Path) || secret.IsFile(f.OldPath):
		return name + " (named like a secret, so not shown)"
	case f.Binary || f.OldSize+f.NewSize > 2*maxShown:
		return name + " (too large to show, or not text)"
	case f.Action() == checkpoint.Create:
		name += " (new)"
	case f.Action() == checkpoint.Delete:
		name += " (deleted)"
	case f.Action() == checkpoint.Rename:
		name += " (was " + text.Line(f.OldPath) + ")"
	case f.Old.ID == f.New.ID:
		name += " (its mode)"
	}
	return strings.TrimSuffix(name+"\n"+f.Unified(), "\n")
}

func isEdit(call agent.Call) bool { return call.Path != "" && grant.IsEditTool(call.Tool) }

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

func hunks(before, after string) string {
	lines := checkpoint.CompareContents([]byte(before), []byte(after))
	if lines.Binary {
		return "(not text)"
	}
	return strings.TrimSuffix(lines.Unified(), "\n")
}
