package execute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/environ"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// harmless are the tools that change no file.
var harmless = []string{"Read", "Glob", "Grep", "Skill", "WebSearch", "WebFetch"}

// recording journals what each call changes, and tells the agent of changes that may not be its own.
// A pause does not cut it short. It is safe for concurrent use.
type recording struct {
	*core
	recorder *work.Recorder
	mask     func() environ.Mask
	byHand   bool // there is no agent, so what the user changes is the work

	mu     sync.Mutex
	untold []string // the unsure files of which the agent has yet to hear
}

func newRecording(c *core, mask func() environ.Mask, byHand bool) *recording {
	r := &recording{core: c, mask: mask, byHand: byHand}
	r.recorder = &work.Recorder{Work: c.work, OnPiece: r.showPiece}
	return r
}

func everyCall(work.Call) bool { return true }

// noteTree comes before each step and each verification.
func (r *recording) noteTree() error { return r.work().Note(context.Background(), r.byHand) }

// begin comes before a call runs. After an error the call must not run.
func (r *recording) begin(step int, call agent.Call) error {
	if slices.Contains(harmless, call.Tool) {
		return nil
	}
	ctx := context.Background()
	if !isEdit(call) {
		return r.beginCommand(step, call.ID, cmp.Or(call.Command, string(call.Input)))
	}
	file := disk.Resolve(call.Path)
	within, inside := disk.Within(r.repo.Root, file)
	if !inside || r.checkpoints.Owns(filepath.ToSlash(within)) {
		return keepOutside(ctx, r.work(), step, file)
	}
	_, err := r.recorder.Begin(ctx, step, work.Call{ID: call.ID, File: filepath.ToSlash(within)})
	return err
}

func (r *recording) beginCommand(step int, id, command string) error {
	_, err := r.recorder.Begin(context.Background(), step, work.Call{ID: id, Command: r.mask().Text(command)})
	return err
}

// beginServer has a command count as under way until the turn ends, so that what it overwrites between calls is kept.
func (r *recording) beginServer(step int, command string) error {
	return r.beginCommand(step, "server", command+" &")
}

func keepOutside(ctx context.Context, w *work.Work, step int, file string) error {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil // there is nothing to overwrite
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return disk.Explain(file, err)
	}
	return w.KeepOutside(ctx, step, file, data, info.Mode().Perm())
}

// end records what the calls that are over have changed.
func (r *recording) end(over func(work.Call) bool) error {
	_, err := r.recorder.End(context.Background(), over)
	return err
}

// around records what the plan's verification changes, with the last step that was begun. It gives the tree before and after.
func (r *recording) around(verify func() error) (before, after checkpoint.Tree, err error) {
	ctx, x := context.Background(), r.execution()
	step := x.Count()
	for step > 0 && !x.Work[step].Started {
		step--
	}
	before, err = r.recorder.Begin(ctx, step, work.Call{Command: strings.Join(r.plan.commands, "\n"), Verifies: true})
	if err != nil {
		return before, after, err
	}
	errRun := verify()
	after, err = r.recorder.End(ctx, everyCall)
	return before, after, cmp.Or(errRun, err)
}

// maxLogged is how many files of one call the activity draws.
const maxLogged = 10

// showPiece draws a piece of work in the activity.
func (r *recording) showPiece(piece state.Piece) {
	ctx, w := context.Background(), r.work()
	if changed := piece.Files(); len(changed) > maxLogged {
		r.log.Add(conversation.Diff, text.Count(len(changed), "file")+" changed\n")
	} else {
		files, _ := r.checkpoints.Diff(ctx, piece.Own) // the Changes tab reports any failure
		for _, file := range files {
			r.log.Add(conversation.Diff, DiffEntry(file))
		}
	}
	unsure, _ := w.Worth(ctx, checkpoint.Tree{}, checkpoint.Paths(piece.Unsure))
	if len(unsure) == 0 {
		return
	}
	r.log.Add(conversation.Warning, "Changed meanwhile, by the command or by you: "+text.Few(unsure)+". A copy of what was there is kept.")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.untold = append(r.untold, unsure...)
}

func (r *recording) takeUntold() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	untold := r.untold
	r.untold = nil
	return untold
}

// tellUnsure adds to a command's result the files that changed during it, and that may be the user's.
func (r *recording) tellUnsure(output io.Writer) {
	untold := r.takeUntold()
	if len(untold) == 0 {
		return
	}
	fmt.Fprint(output, "\n[These files changed while this ran. The user may have saved some of them; leave those alone. "+
		"Name those that this command changed in `own_files` of finish_step, or they stay out of the commit:")
	for _, file := range untold[:min(len(untold), maxNamed)] {
		fmt.Fprint(output, "\n", text.Line(file))
	}
	if more := len(untold) - maxNamed; more > 0 {
		fmt.Fprintf(output, "\nand %d more; a folder's name stands for all below it", more)
	}
	fmt.Fprint(output, "]")
}

// claim makes the run's own those unsure files that the agent names, or that lie in a folder that it names.
func (r *recording) claim(names []string) error {
	var files []string
	for _, file := range r.execution().UnsureFiles() {
		named := slices.ContainsFunc(names, func(name string) bool {
			name = path.Clean(relative(r.repo.Root, name))
			return name == file || strings.HasPrefix(file, name+"/")
		})
		if named {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil
	}
	r.log.Add(conversation.Called, "The agent says that it changed "+text.Few(files))
	return r.record(state.Claimed{Files: files})
}
