package cli

import (
	"context"
	"os"
	"time"

	"ultraplan/agent/planning"
	"ultraplan/plan/disk"
	"ultraplan/tui"
	"ultraplan/tui/shell"
)

func (a *app) workbench(ctx context.Context, options planning.Options, chosen choice, task planning.Task, opening *planning.Opening, fresh bool) error {
	userState, err := disk.UserState()
	if err != nil {
		return err
	}
	timeout, err := timeoutFlag{}.limit()
	if err != nil {
		return err
	}
	screenCtx, leave := context.WithCancel(ctx)
	defer leave()
	host := &shell.Host{}
	screen := tui.New(ctx, host, tui.Options{
		Flow: options, Opening: opening, Task: task, Fresh: fresh,
		ExecutorModel: chosen.models.Executor, DiscoveryModel: chosen.models.Discovery, Timeout: timeout,
		UserState: userState, Earlier: whereToLook(""), Label: os.Getenv("ULTRAPLAN_LABEL"),
		OnTakenOver: func() {
			leave()
			// Behind a dead link the screen can never be restored. The work is saved by then.
			time.AfterFunc(5*time.Second, func() { os.Exit(0) })
		},
	})
	err = a.show(screenCtx, host, screen)
	screen.Close()
	switch now, opened := screen.Last(); {
	case !opened || now.Watching:
	case now.TakenOver:
		a.progress("Another ultraplan took this plan over. Everything was saved.")
		return nil
	case ctx.Err() == nil:
		a.progress("Saved in %s. Run ultraplan again to %s.", short(options.Store.PlanPath()), now.NextAction())
	}
	return err
}
