package progress

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/wording"
)

// undoer asks about an undo, and has it carried out.
type undoer struct{ *subject }

func (u *undoer) ask(target work.Target) {
	u.plan(target, func(undo *work.Undo) {
		verb := keys.Undo.Label
		if target.Redo {
			verb = "bring it back"
		}
		u.host.Confirm(undo.Question(), u.body(undo), verb, func() { u.carryOut(undo) })
	})
}

// dropHunk asks only if the hunk is all of a new or a deleted file.
func (u *undoer) dropHunk(hunk work.Hunk) {
	if f := hunk.File; !f.Old.Exists() || !f.New.Exists() {
		u.revert(f)
		return
	}
	u.plan(work.Target{Hunk: &hunk}, u.carryOut)
}

func (u *undoer) revert(file work.File) {
	target := work.Target{Paths: file.Paths()}
	if file.Owner == work.Unsure {
		target.With = file.Paths()
	}
	u.ask(target)
}

func (u *undoer) plan(target work.Target, then func(*work.Undo)) {
	done := u.workspace.Work()
	plan := func(ctx context.Context) (*work.Undo, error) { return done.PlanUndo(ctx, target) }
	prepare(u.subject, "Comparing the files", plan, func(undo *work.Undo, err error) {
		if !u.host.Fail(err) {
			then(undo)
		}
	})
}

func (u *undoer) carryOut(undo *work.Undo) {
	done := u.workspace.Work()
	u.host.CommandThen(func() error { return done.Undo(undo) }, func(err error) {
		if err != nil || u.host.Fail(wording.Stuck(undo)) || undo.Redo {
			return
		}
		u.host.Say("Undid " + text.Line(undo.What) + "; " + keys.Redo.Key() + " takes that back.")
	})
}

// body has the warnings first, since the list of files can be long.
func (u *undoer) body(undo *work.Undo) string {
	t := u.Area.Theme
	var warnings, files strings.Builder
	for _, file := range undo.Files {
		fmt.Fprintf(&files, "- %s %s\n", file.Verb(), t.Code.Render(text.Line(file.File)))
	}
	for _, warning := range undo.Warnings() {
		fmt.Fprintf(&warnings, "%s\n\n", t.Warn.Render("! "+warning))
	}
	return warnings.String() + t.Muted.Render(work.UndoLimits) + "\n\n" + cmp.Or(files.String(), "No file differs.")
}
