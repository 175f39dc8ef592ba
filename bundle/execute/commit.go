package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/checkpoint"
	"ultraplan/plan/repo"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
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
	result.Committed, err = work.Store.Commit(ctx, parts, request.CommitOptions)
	switch made := result.Commits; {
	case err == nil && len(made) == 0 && len(result.Nested) > 0:
		return result, fmt.Errorf("the run changed only files of another repository, such as %s; commit them there", result.Nested[0])
	case err == nil && len(made) == 0:
		return result, ErrNothingToCommit
	case request.DryRun || len(made) == 0:
		return result, err
	case err == nil:
		return result, r.noteCommits(result, nil)
	default:
		return result, errors.Join(err, r.noteCommits(result, pieces[ends[made[len(made)-1].Part]:]))
	}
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

// maxSubject is the length in characters that a commit's subject is cut to, and its body wrapped at.
const maxSubject = 72

// commitMessage words the commit of some pieces. The first of the plan's work has the plan's title.
func (r *Run) commitMessage(pieces []state.Piece, request CommitRequest) string {
	if request.Message != "" && !request.PerStep {
		return request.Message
	}
	s := r.idle()
	var steps []Step
	for _, piece := range pieces {
		step := Step{Text: "Take back part of the earlier work"}
		if piece.Step > 0 {
			step = s.Step(piece.Step)
		}
		if !slices.ContainsFunc(steps, func(other Step) bool { return other.Number == step.Number }) {
			steps = append(steps, step)
		}
	}
	if !request.PerStep && len(s.Commits) == 0 {
		return r.planMessage(s)
	}
	subject := strings.TrimSpace(request.Message + " " + steps[0].subject(r.title()))
	message := clipSubject(subject) + "\n\n"
	if message != subject+"\n\n" {
		message += wrap(subject, "") + "\n"
	}
	for i, step := range steps {
		if i > 0 {
			message += wrap("- "+step.subject(r.title()), "  ")
		} else if note := plainText(step.Note); note != "" && step.Kind == "" {
			message += wrap(note, "") + "\n"
		}
	}
	return strings.TrimSpace(message) + "\n"
}

// subject says in a line what a step did. Of an extra, only the agent's note tells.
func (s Step) subject(title string) string {
	switch s.Kind {
	case state.ByHand:
		return title
	case state.Fix, state.FollowUp:
		return strings.TrimSuffix(plainText(cmp.Or(s.Note, s.Text)), ".")
	}
	return strings.TrimSuffix(plainText(s.Text), ".")
}

func (r *Run) planMessage(s Snapshot) string {
	message := clipSubject(r.title()) + "\n\n"
	if goal := plainText(r.doc.Goal); goal != "" && goal != r.title() {
		message += wrap(goal, "") + "\n"
	}
	for _, step := range s.Steps {
		if step.State == Done && len(r.doc.Steps) > 1 {
			message += wrap("- "+plainText(step.Text), "  ")
		}
	}
	return strings.TrimSpace(message) + "\n"
}

func (r *Run) title() string {
	title := cmp.Or(r.doc.Headline(), headline(r.doc, r.job.Task))
	first := []rune(title)[:1]
	return strings.ToUpper(string(first)) + title[len(string(first)):]
}

var lineReference = text.NewPattern(`(\w):\d+(-\d+)?\x60`)

// plainText drops markup, and the line numbers of references, which the change outdates.
func plainText(markdown string) string {
	markdown = lineReference().ReplaceAllString(markdown, "$1")
	return text.Line(strings.NewReplacer("`", "", "**", "").Replace(markdown))
}

func clipSubject(subject string) string {
	first, rest, _ := strings.Cut(wrap(subject, ""), "\n")
	if rest != "" {
		return strings.TrimRight(first, ",;:") + "…"
	}
	return first
}

// wrap breaks a line between words, with an indent before each further row, and ends it.
func wrap(line, indent string) string {
	var out strings.Builder
	width := 0
	for word := range strings.FieldsSeq(line) {
		switch length := len([]rune(word)); {
		case width == 0:
		case width+1+length >= maxSubject:
			out.WriteString("\n" + indent)
			width = len(indent)
		default:
			out.WriteString(" ")
			width++
		}
		out.WriteString(word)
		width += len([]rune(word))
	}
	return out.String() + "\n"
}
