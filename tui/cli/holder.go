package cli

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/term"

	"ultraplan/agent/workspace"
	"ultraplan/tui"
	"ultraplan/tui/frame"
	"ultraplan/tui/notify"
	"ultraplan/tui/visit"
)

// holder keeps a process's plans going, with or without a terminal, and serves their visitors.
type holder struct {
	*workspace.Held
	app *app
	ctx context.Context

	// screenCtx ends with the process's own screen, which takes the notes from unseen.
	screenCtx   context.Context
	leaveScreen context.CancelFunc
	unseen      chan notify.Note

	visitCtx  context.Context
	endVisits context.CancelFunc
	visits    sync.WaitGroup
	visitors  atomic.Int32

	takenOver atomic.Bool // its last plan was
	dismissed atomic.Bool // a visitor has quit while nothing was at work
}

// visitPoll is how often a plan that outlives its terminal looks for visitors.
const visitPoll = 100 * time.Millisecond

func (a *app) newHolder(ctx context.Context) *holder {
	h := &holder{app: a, ctx: ctx, unseen: make(chan notify.Note)}
	h.screenCtx, h.leaveScreen = context.WithCancel(ctx)
	h.visitCtx, h.endVisits = context.WithCancel(ctx)
	h.Held = workspace.NewHeld(ctx, workspace.Hooks{OnOpen: h.opened, OnUnseen: h.notify})
	h.SetOutlives(a.settings.LeaveRunning != nil && *a.settings.LeaveRunning)
	a.held.Store(h.Held)
	return h
}

func (h *holder) opened(w *workspace.Workspace) {
	leaveOnTakeover(w, func() bool { return len(h.All()) == 0 }, func() {
		h.takenOver.Store(true)
		h.leaveScreen()
	})
	h.visits.Go(func() {
		folder := w.Options().Running(w.Options().Repo.Root)
		for {
			select {
			case <-w.Context().Done():
				return
			case <-time.After(visitPoll):
			}
			if h.Outlives() {
				for _, v := range visit.Take(folder) {
					h.visitors.Add(1)
					h.visits.Go(func() { h.serve(v, w) })
				}
			}
		}
	})
}

func (h *holder) serve(v visit.Visit, w *workspace.Workspace) {
	defer h.visitors.Add(-1)
	v.Serve(h.visitCtx, func(ctx context.Context, terminal *os.File, env []string) visit.End {
		host, options := &frame.Host{}, h.app.shellOptions()
		options.Terminal, options.Notify.Env = terminal, env
		screen := tui.New(ctx, host, tui.Options{
			Workspace: w.Options(), Opening: &workspace.Opening{}, Held: h.Held, Guest: true, Label: os.Getenv("ULTRAPLAN_LABEL"),
		})
		defer screen.Close()
		err := showWith(ctx, host, screen, options)
		switch {
		case w.TakenOver() || h.visitCtx.Err() != nil:
			return visit.HostStopped
		case screen.ToBoard:
			return visit.End{Say: screen.Said}
		case err != nil && !errors.Is(err, context.Canceled):
			return visit.End{Error: err.Error()}
		}
		if ctx.Err() == nil && len(h.Active()) == 0 && h.screenCtx.Err() != nil {
			h.dismissed.Store(true)
			h.SetOutlives(false)
		}
		return visit.End{Quit: true}
	})
}

// notify calls the user about a plan that no screen shows.
func (h *holder) notify(now workspace.Snapshot, standing workspace.Standing) {
	note := notify.Note{Event: notify.Needed, Subject: workspace.TitleOf(now.State, now.Text), Text: standing.Words(true)}
	if !standing.NeedsUser {
		note.Event = notify.Ended
		if now.Outcome != nil {
			note.Text = now.Outcome.Summary
		}
	}
	select {
	case h.unseen <- note:
		return
	case <-h.screenCtx.Done():
	case <-time.After(time.Second): // behind a link that is dying, the screen takes nothing
	}
	_ = h.app.notifySettings().RunCommand(h.ctx, note) // there is nobody to tell
}

// show runs the process's own screen, until it ends or its terminal is lost.
func (h *holder) show(host *frame.Host, screen frame.Screen) error {
	defer h.leaveScreen()
	defer context.AfterFunc(h.app.hangup, h.leaveScreen)()
	return h.app.show(h.screenCtx, host, screen)
}

// afterScreen closes the plans. If they outlive a terminal that is lost, it first waits for their end. If
// the user chose so, other processes go on with them. gone is true for both.
func (h *holder) afterScreen(exit tui.Exit) (gone bool, err error) {
	if _, _, unusable := term.GetSize(os.Stdout.Fd()); h.Outlives() && (unusable != nil || h.app.hangup.Err() != nil) {
		h.linger()
		return true, nil
	}
	var handovers []handover
	for _, w := range h.Active() {
		handovers = append(handovers, newHandover(w.Options(), w.Handover()))
	}
	h.close()
	if !exit.LeaveRunning {
		return false, nil
	}
	for _, each := range handovers {
		err = errors.Join(err, each.start())
	}
	if err == nil {
		h.app.progress(runningNote)
	}
	return true, err
}

// linger waits, with no screen, until no plan is at work or waits for the user, and nobody visits.
func (h *holder) linger() {
	h.leaveScreen()
	for h.ctx.Err() == nil && h.isWanted() {
		time.Sleep(visitPoll)
	}
	h.close()
}

func (h *holder) isWanted() bool {
	return h.visitors.Load() > 0 || (h.Unfinished() && !h.dismissed.Load())
}

// close saves the plans, and gives the visitors their terminals back. It may be called twice.
func (h *holder) close() {
	h.endVisits()
	h.Close()
	h.visits.Wait()
}
