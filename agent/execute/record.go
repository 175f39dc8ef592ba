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

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// This file has each call that may change a file recorded, and tells the agent of changes that may not be its own.

// harmless are the tools that change no file.
var harmless = []string{"Read", "Glob", "Grep", "Skill", "WebSearch", "WebFetch"}

// Work is the execution as it stands, with its tree.
func (r *Run) Work() *work.Work {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &work.Work{Execution: r.history, Repo: r.repo, Store: r.checkpoints, Log: func(events ...state.Event) (state.Execution, error) {
		err := r.try(func() error { return r.record(events...) })
		return r.journal.State().Execution, err
	}}
}

// beginChange is called before a call runs. After an error the call must not run.
func (r *Run) beginChange(t *turn, call agent.Call) error {
	if slices.Contains(harmless, call.Tool) {
		return nil
	}
	ctx := context.WithoutCancel(r.ctx)
	recorded := work.Call{ID: call.ID, Command: cmp.Or(call.Command, string(call.Input))}
	if isEdit(call) {
		file := permit.Resolve(call.Path)
		within, inside := disk.Within(r.job.Dir, file)
		if !inside || r.checkpoints.Owns(filepath.ToSlash(within)) {
			return keepOutside(ctx, r.Work(), t.step, file)
		}
		recorded = work.Call{ID: call.ID, File: filepath.ToSlash(within)}
	}
	_, err := r.recorder.Begin(ctx, t.step, recorded)
	return err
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

// endChange records what the calls that are over have changed. A failure ends the turn.
func (r *Run) endChange(t *turn, over func(work.Call) bool) error {
	_, err := r.recorder.End(context.WithoutCancel(r.ctx), over)
	if err != nil {
		t.cancel(err)
	}
	return err
}

const (
	// maxLogged is how many files of one call the activity draws, and maxTold how many the agent is asked about.
	maxLogged = 10
	maxTold   = 30
)

// showPiece draws a piece of work in the activity.
func (r *Run) showPiece(piece state.Piece) {
	ctx, w := context.WithoutCancel(r.ctx), r.Work()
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
	r.inTurn(func(t *turn) { t.untold = append(t.untold, unsure...) })
}

// tellUnsure adds to a command's result the files that changed during it, and that may be the user's.
func (r *Run) tellUnsure(t *turn, output io.Writer) {
	var untold []string
	r.with(func() { untold, t.untold = t.untold, nil })
	if len(untold) == 0 {
		return
	}
	fmt.Fprint(output, "\n[These files changed while this ran. The user may have saved some of them; leave those alone. "+
		"Name those that this command changed in `own_files` of finish_step, or they stay out of the commit:")
	for _, file := range untold[:min(len(untold), maxTold)] {
		fmt.Fprint(output, "\n", text.Line(file))
	}
	if more := len(untold) - maxTold; more > 0 {
		fmt.Fprintf(output, "\nand %d more; a folder's name stands for all below it", more)
	}
	fmt.Fprint(output, "]")
}

// claim makes the run's own those unsure files that the agent names, or that lie in a folder that it names.
func (r *Run) claim(names []string) error {
	for i, name := range names {
		names[i] = path.Clean(r.short(name))
	}
	files := slices.DeleteFunc(r.Work().UnsureFiles(), func(file string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return name == file || strings.HasPrefix(file, name+"/") })
	})
	if len(files) == 0 {
		return nil
	}
	r.log.Add(conversation.Called, "The agent says that it changed "+text.Few(files))
	return r.try(func() error { return r.record(state.Claimed{Files: files}) })
}

// checkTree comes before each step and each verification.
func (r *Run) checkTree() error {
	return r.Work().Note(context.WithoutCancel(r.ctx), r.job.Agent == nil)
}
