package cli

import (
	"context"
	"os"
	"time"

	"ultraplan/tui"
	"ultraplan/tui/shell"
	"ultraplan/tui/workspace"
)

// workbench runs the screen of planning.
func (a *app) workbench(ctx context.Context, options tui.Options) error {
	timeout, err := timeoutFlag{}.limit()
	if err != nil {
		return err
	}
	options.Workspace.Timeout = timeout
	screenCtx, leave := context.WithCancel(ctx)
	defer leave()
	host := &shell.Host{}
	options.Earlier, options.Label = whereToLook(""), os.Getenv("ULTRAPLAN_LABEL")
	options.OnOpen = func(w *workspace.Workspace) { leaveOnTakeover(w, leave) }
	screen := tui.New(ctx, host, options)
	err = a.show(screenCtx, host, screen)
	screen.Close()
	switch w := screen.Workspace(); {
	case w == nil || w.Options().Watch:
	case w.TakenOver():
		a.progress(takenOverNote)
		return nil
	case ctx.Err() == nil:
		a.progress("Saved in %s. Run ultraplan again to %s.", short(w.Options().Store().PlanPath()), w.Snapshot().NextAction())
	}
	return err
}

const takenOverNote = "Another ultraplan took this plan over. Everything was saved."

// leaveOnTakeover ends a screen once another process has asked for its plan.
func leaveOnTakeover(w *workspace.Workspace, leave context.CancelFunc) {
	context.AfterFunc(w.Context(), func() {
		if w.TakenOver() {
			leave()
			w.Close()
			// Behind a dead link the screen can never be restored.
			time.AfterFunc(5*time.Second, func() { os.Exit(0) })
		}
	})
}
