package progress

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/wording"
)

// undoer asks about an undo, and has it carried out.
type undoer struct{ *subject }

func (u *undoer) ask(target work.Target) tea.Cmd {
	return u.plan(target, func(undo *work.Undo) tea.Cmd {
		verb := keys.StepUndo.Label
		if target.Redo {
			verb = "bring it back"
		}
		u.host.Confirm(undo.Question(), u.body(undo), verb, func() tea.Cmd { return u.carryOut(undo) })
		return nil
	})
}

// dropHunk asks only if the hunk is all of a new or a deleted file.
func (u *undoer) dropHunk(hunk work.Hunk) tea.Cmd {
	if f := hunk.File; !f.Old.Exists() || !f.New.Exists() {
		return u.revert(f)
	}
	return u.plan(work.Target{Hunk: &hunk}, u.carryOut)
}

func (u *undoer) revert(file work.File) tea.Cmd {
	target := work.Target{Paths: file.Paths()}
	if file.Owner == work.Unsure {
		target.With = file.Paths()
	}
	return u.ask(target)
}

func (u *undoer) plan(target work.Target, then func(*work.Undo) tea.Cmd) tea.Cmd {
	done := u.workspace.Work()
	plan := func(ctx context.Context) (*work.Undo, error) { return done.PlanUndo(ctx, target) }
	return prepare(u.subject, "Comparing the files", plan, func(undo *work.Undo, err error) tea.Cmd {
		if u.host.Fail(err) {
			return nil
		}
		return then(undo)
	})
}

func (u *undoer) carryOut(undo *work.Undo) tea.Cmd {
	done := u.workspace.Work()
	u.host.CommandThen(func() error { return done.Undo(undo) }, func(err error) tea.Cmd {
		if err != nil || u.host.Fail(wording.Stuck(undo)) || undo.Redo {
			return nil
		}
		u.host.Say("Undid " + text.Line(undo.What) + "; " + keys.Redo.Key() + " takes that back.")
		return nil
	})
	return nil
}

// body has the warnings first, since the list of files can be long.
func (u *undoer) body(undo *work.Undo) string {
	t := u.area.Theme
	var warnings, files strings.Builder
	for _, file := range undo.Files {
		fmt.Fprintf(&files, "- %s %s\n", file.Verb(), t.Code.Render(text.Line(file.File)))
	}
	for _, warning := range undo.Warnings() {
		fmt.Fprintf(&warnings, "%s\n\n", t.Warn.Render("! "+warning))
	}
	return warnings.String() + t.Muted.Render(work.UndoLimits) + "\n\n" + cmp.Or(files.String(), "No file differs.")
}
