package execute

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

var errNoStep = errors.New("no step is under way; end your turn and wait for the next message")

// turn is the agent's work on one step. It is safe for concurrent use.
type turn struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	step   int

	ending    atomic.Pointer[ending] // nil until finish_step has been accepted
	sentBack  atomic.Bool            // finish_step has been refused for the step's files
	sandboxed atomic.Bool            // a command has run in the sandbox

	commandsCtx  context.Context
	stopCommands context.CancelFunc
	commands     sync.RWMutex // each command holds it for reading
	servers      servers
}

// ending is how the agent's work on a step ended.
type ending struct {
	done      bool
	note      string
	message   string   // for the commit
	through   int      // a later step up to which all are done too, or 0
	ownFiles  []string // that the agent says its commands changed
	sandboxed bool     // a command ran in the sandbox
	answer    bool     // note answers a question, and finish_step was not called
}

func newTurn(ctx context.Context, step int) *turn {
	t := &turn{step: step}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.commandsCtx, t.stopCommands = context.WithCancel(t.ctx)
	return t
}

func (t *turn) finished() bool { return t.ending.Load() != nil }

// runCommand runs a command that ends with the turn at the latest.
func (t *turn) runCommand(ctx context.Context, run func(context.Context) (int, error)) (int, error) {
	t.commands.RLock()
	defer t.commands.RUnlock()
	if t.commandsCtx.Err() != nil {
		return 0, errNoStep
	}
	ctx, cancel := endingWith(ctx, t.commandsCtx)
	defer cancel()
	return run(ctx)
}

// endCommands stops the commands that still run, and waits for them. No later one starts.
func (t *turn) endCommands() {
	t.stopCommands()
	t.commands.Lock()
	defer t.commands.Unlock()
	t.servers.stopAll()
}
