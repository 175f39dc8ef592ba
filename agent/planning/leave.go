package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/agent/web"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// This file asks the user before an agent reads anything but the repository.

// Leave is an agent's wish to read a web page, or else a folder outside the repository.
type Leave struct{ Lane, URL, Folder string }

type pendingAsk struct {
	Leave
	answer chan bool
}

func (e *Engine) fetchTool(lane string) agent.Tool {
	return web.Tool(func(ctx context.Context, url string) error {
		if e.options.Headless {
			return errors.New("nobody is here to approve a URL; go on without it")
		}
		allowed, err := e.askLeave(ctx, Leave{Lane: lane, URL: url})
		if err == nil && !allowed {
			return errors.New("the user refused this URL; go on without it")
		}
		return err
	})
}

// askFolder is a Spec's AskFolder. One answer holds for every agent. It takes the mutex itself.
func (e *Engine) askFolder(ctx context.Context, lane, dir string) error {
	allowed, err := e.askLeave(ctx, Leave{Lane: lane, Folder: dir})
	if err == nil && !allowed {
		return fmt.Errorf("the user would not open %s; go on without it", dir)
	}
	return err
}

// askLeave waits for the user's answer, unless they have given one for that folder. It takes the mutex itself.
func (e *Engine) askLeave(ctx context.Context, leave Leave) (bool, error) {
	ask := &pendingAsk{Leave: leave, answer: make(chan bool, 1)}
	e.update(func() error {
		e.asks = append(e.asks, ask)
		e.answerKnownFolders()
		return nil
	})
	defer func() {
		e.update(func() error {
			e.dropAsk(ask)
			return nil
		})
	}()
	select {
	case allowed := <-ask.answer:
		return allowed, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (e *Engine) answerKnownFolders() {
	for _, ask := range e.asks {
		holds := func(folder string) bool {
			_, inside := disk.Within(folder, ask.Folder)
			return inside
		}
		allowed := slices.ContainsFunc(e.state.Folders, holds)
		if ask.Folder != "" && (allowed || slices.Contains(e.refused, ask.Folder)) {
			ask.answer <- allowed
			e.dropAsk(ask)
		}
	}
}

func (e *Engine) dropAsk(ask *pendingAsk) {
	e.asks = slices.DeleteFunc(slices.Clone(e.asks), func(other *pendingAsk) bool { return other == ask })
}

// GiveLeave allows or refuses the very thing that the user was shown. A folder stays open for the whole plan.
func (e *Engine) GiveLeave(shown Leave, allow bool) error {
	return e.command(func() error {
		i := slices.IndexFunc(e.asks, func(ask *pendingAsk) bool { return ask.Leave == shown })
		switch {
		case i < 0:
			return errors.New("the agent no longer waits for that")
		case shown.Folder == "":
			e.asks[i].answer <- allow
			e.dropAsk(e.asks[i])
			return nil
		case !allow:
			e.refused = append(e.refused, shown.Folder)
		default:
			if err := e.record(state.FolderAdded{Path: shown.Folder}); err != nil {
				return err
			}
		}
		e.answerKnownFolders()
		return e.openFolders()
	})
}
