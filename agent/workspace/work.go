package workspace

import (
	"context"

	"ultraplan/agent/execute"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
)

// Work has the commands on what a run has changed. None needs an approval, and all but those on marks and comments are slow.
type Work interface {
	// Changes gives the run's changes in a scope, and beside the whole of them the unsure ones and the user's.
	Changes(scope work.Scope) (own work.Changes, others []work.File, err error)
	MarkSeen(path, content string) error
	Pick(file work.File, pick state.Pick) error

	SaveComment(c comment.Comment) error
	DeleteComment(id string) error
	// LocateComments places comments in some files.
	LocateComments(all []comment.Comment, in []work.File) []comment.Placed
	CommentBatch() (string, error)
	SendComments() error

	PlanUndo(ctx context.Context, target work.Target) (*work.Undo, error)
	Undo(undo *work.Undo) error

	Propose(ctx context.Context, request work.Request) (execute.Proposal, error)
	VerifyProposal(proposal execute.Proposal) error
	Commit(proposal execute.Proposal) ([]work.Commit, error)
}

// Work gives those commands. The snapshot must have a Run.
func (w *Workspace) Work() Work { return runWork{w.run.Load().run} }

type runWork struct{ *execute.Run }

func (r runWork) Changes(scope work.Scope) (own work.Changes, others []work.File, err error) {
	done := r.Work()
	own, err = done.Changes(r.Context(), scope)
	if err == nil && scope == (work.Scope{}) {
		others, err = done.Others(r.Context(), own)
	}
	return own, others, err
}

func (r runWork) LocateComments(all []comment.Comment, in []work.File) []comment.Placed {
	return r.Work().Locate(r.Context(), all, in)
}
