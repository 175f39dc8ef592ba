package cli

import (
	"context"
	"os"
	"time"

	"ultraplan/agent/workspace"
	"ultraplan/tui"
	"ultraplan/tui/frame"
)

// workbench runs the screen of planning.
func (a *app) workbench(ctx context.Context, options tui.Options) error {
	host, holder := &frame.Host{}, a.newHolder(ctx)
	defer holder.close()
	screenCtx, closed := context.WithCancel(ctx)
	defer closed()
	options.Earlier, options.Label = whereToLook(""), os.Getenv("ULTRAPLAN_LABEL")
	options.Held, options.Unseen = holder.Held, holder.unseen
	screen := tui.New(screenCtx, host, options)
	err := holder.show(host, screen)
	screen.Close()
	closed()
	if gone, err := holder.afterScreen(screen.Exit); gone {
		return err
	}
	switch w := screen.Workspace(); {
	case holder.takenOver.Load():
		a.progress(takenOverNote)
		return nil
	case screen.Visited != nil:
		if screen.Visited.TakesVisits() {
			a.progress(runningNote)
		}
	case w != nil && !w.Options().Watch && ctx.Err() == nil:
		a.progress("Saved in %s. Run ultraplan again to %s.", short(w.Options().Store().PlanPath()), workspace.NextAction(w.Snapshot().State))
	}
	return err
}

const takenOverNote = "Another ultraplan took this plan over. Everything was saved."

// leaveOnTakeover ends a screen once another process has asked for its plan, if last says that it has no other.
func leaveOnTakeover(w *workspace.Workspace, last func() bool, leave func()) {
	context.AfterFunc(w.Context(), func() {
		if w.TakenOver() && last() {
			leave()
			w.Close()
			// Behind a dead link the screen can never be restored.
			time.AfterFunc(5*time.Second, func() { os.Exit(0) })
		}
	})
}
