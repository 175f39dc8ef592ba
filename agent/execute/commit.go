package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// CommitRequest says how to commit. The zero value makes one commit, here, with the plan's message.
type CommitRequest struct {
	checkpoint.CommitOptions
	PerStep bool
	// Message, if set, is that of the one commit. With PerStep it stands before each step's subject.
	Message string
}

// CommitResult is what was committed, or in a dry run what would be.
type CommitResult struct {
	checkpoint.Committed
	Branch string // on which; "" for a detached HEAD
	// Doubt says why the work does not count as verified, or is "".
	Doubt string
	// Caveats and Proof are the verification's.
	Caveats []state.Caveat
	Proof   *state.ChangeProof
	// Unrecorded are changed files that no checkpoint holds, and so no commit.
	Unrecorded []checkpoint.Omission
	// Signs means that git signs the commits, and may ask for a passphrase.
	Signs bool
}

// ErrNothingToCommit means that HEAD holds all that the run has changed.
var ErrNothingToCommit = errors.New("there is nothing to commit: the run has changed no file, or its changes are committed already")

// Commit commits the run's changes and nothing else, with the user's own git, and
// waits for that. It never pushes. The errors are those of checkpoint.Store.Commit.
func (r *Run) Commit(request CommitRequest) (result CommitResult, err error) {
	if request.DryRun {
		if r.Snapshot().Busy() {
			return result, errBusy
		}
		return r.commit(r.ctx, request)
	}
	err = r.exclusively("Committing", func(ctx context.Context) error {
		result, err = r.commit(ctx, request)
		return err
	})
	return result, err
}

func (r *Run) commit(ctx context.Context, request CommitRequest) (result CommitResult, err error) {
	work := r.Work()
	now, err := r.look()
	if err != nil {
		return result, err
	}
	pieces := work.Pieces
	if n := len(work.Commits); n > 0 && r.repo.Descends(ctx, now.Commit, work.Commits[n-1].ID) {
		pieces = work.Uncommitted
	}
	parts, ends, err := r.parts(ctx, work, now, pieces, request)
	if err != nil {
		return result, err
	}
	result = CommitResult{Branch: cmp.Or(request.Branch, now.Branch), Doubt: r.doubt(now), Signs: r.repo.AsUser().Signs(ctx)}
	if v := work.Verification; v != nil {
		result.Caveats, result.Proof = v.Caveats, v.Proof
	}
	result.Unrecorded, err = work.Store.Unrecorded(state.Spans(pieces))
	if err != nil {
		return result, err
	}
	if !request.DryRun {
		if err := r.try(func() error { return r.record(state.CommitBegan{Parent: now.Commit}) }); err != nil {
			return result, err
		}
	}
	result.Committed, err = work.Store.Commit(ctx, parts, request.CommitOptions)
	var rest []state.Piece
	switch made := result.Commits; {
	case len(made) == 0:
		rest = work.Uncommitted
		err = cmp.Or(err, nothingCommitted(result.Nested))
	case err != nil:
		rest = pieces[ends[made[len(made)-1].Part]:]
	}
	if request.DryRun {
		return result, err
	}
	if unrecorded := r.noteCommits(result, rest); unrecorded != nil {
		return result, errors.Join(err, unrecorded)
	}
	return result, err
}

func nothingCommitted(nested []string) error {
	if len(nested) > 0 {
		return fmt.Errorf("the run changed only files of another repository, such as %s; commit them there", nested[0])
	}
	return ErrNothingToCommit
}

// finishCommit takes in what git had committed when a kill came. Otherwise the user's
// index would stage the reverse of the work.
func (r *Run) finishCommit(parent string) error {
	ended := state.Committed{Rest: r.history.Uncommitted}
	branch, head, err := r.repo.Head(r.ctx)
	if err != nil || head == parent || parent != "" && !r.repo.Descends(r.ctx, head, parent) {
		return r.record(ended)
	}
	if err := r.checkpoints.CatchUpIndex(r.ctx, parent); err != nil {
		r.log.Add(conversation.Warning, "A commit was cut short, and cannot be finished yet: "+err.Error())
		return nil
	}
	if _, err := r.commit(r.ctx, CommitRequest{CommitOptions: checkpoint.CommitOptions{DryRun: true}}); errors.Is(err, ErrNothingToCommit) {
		ended = state.Committed{Commits: []state.Commit{{ID: head, Subject: r.title(), Branch: branch}}}
	}
	return r.record(ended)
}

// parts gives the commits to make, and for each the index of the piece after its last.
func (r *Run) parts(ctx context.Context, work Work, now checkpoint.Checkpoint, pieces []state.Piece, request CommitRequest) (parts []checkpoint.Part, ends []int, err error) {
	start := 0
	for end := 1; end <= len(pieces); end++ {
		if end < len(pieces) && (!request.PerStep || pieces[end].Step == pieces[start].Step) {
			continue
		}
		from, errFrom := work.Store.Rewind(ctx, now, state.Spans(pieces[start:]))
		to, errTo := work.Store.Rewind(ctx, now, state.Spans(pieces[end:]))
		if err := cmp.Or(errFrom, errTo); err != nil {
			return nil, nil, err
		}
		parts = append(parts, checkpoint.Part{From: from.Checkpoint, To: to.Checkpoint, Message: r.commitMessage(pieces[start:end], request)})
		ends = append(ends, end)
		start = end
	}
	return parts, ends, nil
}

// doubt says why the tree as it is now is not verified work, or gives "".
func (r *Run) doubt(now checkpoint.Checkpoint) string {
	s := r.idle()
	switch v := s.Verification; {
	case s.Done() < len(s.Steps) || !v.Passed():
		return s.Summary()
	case v.Tree.IsZero():
		return ""
	}
	if changes, err := r.checkpoints.Changes(s.Verification.Tree, now); err == nil && len(changes) > 0 {
		return fmt.Sprintf("%s changed after the verification, such as %s", text.Count(len(changes), "file"), changes[0].Path)
	}
	return ""
}

func (r *Run) noteCommits(result CommitResult, rest []state.Piece) error {
	event := state.Committed{Rest: rest}
	for _, made := range result.Commits {
		subject, _, _ := strings.Cut(strings.TrimSpace(made.Message), "\n")
		event.Commits = append(event.Commits, state.Commit{ID: made.ID, Subject: subject, Branch: result.Branch})
		r.log.Add(conversation.Success, fmt.Sprintf("Committed %.7s %s", made.ID, subject))
	}
	return r.try(func() error { return r.record(event) })
}

// RefusalMessage hands the refusal of a commit to the agent, through Tell.
func RefusalMessage(refusal *repo.Refusal) string {
	const limit = 16 << 10
	return "Committing the change failed, with the output below. Mend the cause if it lies in the code. " +
		"Do not commit, and do not change or bypass a hook.\n" + fence(text.Clip(refusal.Output, limit))
}
