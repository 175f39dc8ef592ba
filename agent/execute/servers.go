package execute

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/toolbox"
)

// serverStart is how long a server is watched for an early end, and has to begin listening, before the agent goes on.
const serverStart = 2 * time.Second

// servers are the commands that last until the end of a step. The zero value is ready, and is safe for concurrent use.
type servers struct {
	mu      sync.Mutex
	byText  map[string]*server
	hidden  sandbox.Hidden // from each that runs; nil until they are guarded
	exposed string         // the file for which they were stopped, until that is told
}

type server struct {
	cancel    context.CancelFunc
	done      chan struct{} // closed once ended and err are set
	ended     exit
	err       error
	printed   *process.Clip
	outlasted bool // it ran on after its start, and its end has not been told
}

func (s *server) stop() {
	s.cancel()
	<-s.done
}

// start runs a command until ctx ends, in place of an earlier one with the same text. It gives what that has printed after a moment.
func (all *servers) start(ctx context.Context, text string, output io.Writer, run func(context.Context, io.Writer) (exit, error)) (exit, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byText == nil {
		all.byText = map[string]*server{}
	}
	if earlier := all.byText[text]; earlier != nil {
		earlier.stop()
	}
	printed := process.NewClip(maxOutput)
	s := &server{done: make(chan struct{}), printed: printed}
	ctx, s.cancel = context.WithCancel(ctx)
	all.byText[text] = s
	go func() {
		defer close(s.done)
		s.ended, s.err = run(ctx, printed)
	}()
	select {
	case <-s.done:
		_, _ = io.WriteString(output, printed.String()) // the agent's output takes anything
		return s.ended, s.err
	case <-time.After(serverStart):
		s.outlasted = true
		_, _ = io.WriteString(output, printed.String()+"[It runs until this step ends, whatever its timeout. If it ends sooner, your next command tells you. The same command again restarts it.]")
		return exit{}, nil
	}
}

// tellEnded writes, once, how each has ended that did so by itself after its start.
func (all *servers) tellEnded(output io.Writer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for command, s := range all.byText {
		select {
		case <-s.done:
			if s.outlasted && s.err == nil {
				fmt.Fprintf(output, "\n[Meanwhile `%s` has ended with exit code %d. It printed:]\n%s", command, s.ended.code, toolbox.Digest(s.printed.String(), 4<<10))
			}
			s.outlasted = false
		default:
		}
	}
}

// stopAll returns once none is left.
func (all *servers) stopAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byText {
		s.stop()
	}
}

// guard comes before each command, and stops the servers if they could read a secret file that was saved meanwhile. From the
// first server on, that is also done until ctx ends. It gives the file for which they were stopped since the last call, or "".
func (all *servers) guard(ctx context.Context, box *sandbox.Box, starting bool) (exposed string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if box == nil || (all.hidden == nil && !starting) {
		return ""
	}
	if all.hidden == nil {
		go all.watch(ctx, box)
	}
	all.stopExposedLocked(box.Hidden(ctx))
	exposed, all.exposed = all.exposed, ""
	return exposed
}

func (all *servers) watch(ctx context.Context, box *sandbox.Box) {
	for ctx.Err() == nil {
		all.mu.Lock()
		start := time.Now()
		all.stopExposedLocked(box.Hidden(ctx))
		all.mu.Unlock()
		time.Sleep(50*time.Millisecond + 10*time.Since(start)) // a large tree must not keep a core busy
	}
}

func (all *servers) stopExposedLocked(now sandbox.Hidden) {
	if path := now.Exposed(all.hidden); path != "" {
		for text, s := range all.byText {
			s.stop()
			delete(all.byText, text)
			all.exposed = path
		}
	}
	all.hidden = now
}
