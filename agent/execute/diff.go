package execute

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// maxShown is the size in bytes of the largest file whose changes the activity draws.
const maxShown = 1 << 20

// DiffEntry is a file as the text of a Diff entry: a line with its name, and its hunks.
func DiffEntry(f checkpoint.File) string {
	name := text.Line(f.Path)
	switch {
	case secret.IsFile(f.Path) || secret.IsFile(f.OldPath):
		return name + " (named like a secret, so not shown)"
	case f.Binary && f.Action() == checkpoint.Delete:
		return name + " (deleted)"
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
	file := disk.Resolve(call.Path)
	data, _ := disk.At(filepath.Dir(file)).Read(filepath.Base(file)) // what cannot be read is shown as new
	now := string(data)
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
	if strings.ContainsRune(before+after, 0) {
		return "(not text)"
	}
	return strings.TrimSuffix(diff.Files(before, after).Unified(), "\n")
}
