package execute

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// maxReviewed is how many bytes of the diff a reviewer is given. It can read the other files.
const maxReviewed = 200 << 10

// Review has a fresh agent, which can only read, compare the code with the plan.
// What it finds becomes comments, for the user to send on or to delete.
func (r *Run) Review() error {
	if r.job.Agent == nil {
		return errors.New("a review needs an agent; run it again with one")
	}
	return r.command(func() error {
		if r.activity != nil {
			return errBusy
		}
		r.startReview()
		return nil
	})
}

// ReviewAfterwards has a review follow the work that is started next.
func (r *Run) ReviewAfterwards() { r.with(func() { r.reviewWanted = r.job.Agent != nil }) }

// startReview needs the lock. A review that fails leaves the work as complete as it was.
func (r *Run) startReview() {
	r.reviewWanted, r.reviewErr = false, nil
	r.reviewTried = true
	ctx := r.occupy("Reviewing the code against the plan")
	r.running.Go(func() {
		err := conversation.Recover(func() error { return r.review(ctx) })
		if err != nil && !errors.Is(err, errPaused) && r.ctx.Err() == nil {
			r.log.Add(conversation.Problem, "The code was not reviewed: "+err.Error())
		}
		r.with(func() { r.reviewErr = err })
		r.vacate()
	})
}

func (r *Run) review(ctx context.Context) error {
	changes, err := r.Work().Changes(ctx, work.Scope{})
	if err != nil {
		return err
	}
	if len(changes.Files) == 0 {
		return errors.New("the run has changed no file")
	}
	prompt, err := r.reviewPrompt(changes)
	if err != nil {
		return err
	}
	heading := "Review of the code against the plan"
	if by := r.job.Reviewer.NameBeside(r.job.Agent); by != "" {
		heading += ", by " + by
	}
	r.log.Add(conversation.Heading, heading)
	var reported atomic.Bool
	report := agent.NewTool("report_review", "Report what you found, once.", func(ctx context.Context, found findings) (string, error) {
		review, err := r.toReview(ctx, found, changes)
		if err != nil {
			return "", err
		}
		review.By = r.job.Reviewer.NameBeside(r.job.Agent)
		if reported.Swap(true) {
			return "", errors.New("your review is already recorded; end your turn")
		}
		agent.EndTurn(ctx)
		return "Recorded.", r.try(func() error { return r.noteReview(review) })
	})
	talk := conversation.New(ctx, conversation.Options{
		Agent: r.job.Reviewer.Agent, Role: state.Reviewer, Lane: state.Executor, Meter: r.job.Meter, Log: r.log,
		Spec: agent.Spec{
			Mode: agent.Plan, Dir: r.job.Dir, AddDirs: r.job.Added, Access: r.job.Access, Model: r.job.Reviewer.Model,
			PassEnv: r.job.PassEnv, System: reviewer, Tools: []agent.Tool{report},
		},
	})
	defer talk.Close()
	var timing *clock
	r.with(func() { timing = r.activity.clock })
	defer timing.run()()
	_, err = talk.Run(ctx, conversation.Turn{
		Message:  func(bool) (string, error) { return r.job.Mask().Text(prompt), nil },
		Reminder: func() string { return "You have not reported. Call `report_review` now, even if you found nothing." },
		Done:     reported.Load,
	})
	if err == nil && !reported.Load() {
		err = errors.New("the reviewer stopped without reporting")
	}
	return err
}

func (r *Run) reviewPrompt(changes work.Changes) (string, error) {
	readable := r.job.Access.Restrict(r.repo)
	var patch strings.Builder
	for _, file := range changes.Files {
		switch entry := DiffEntry(file.File); {
		case slices.ContainsFunc(file.Paths(), readable.Private), file.Ignored && !file.Planned && !plan.IsSource(file.Path):
			fmt.Fprintf(&patch, "=== %s (private, so not shown)\n", text.Line(file.Path))
		case !file.New.Exists(): // the text of a deleted library would leave no room for the new code
			fmt.Fprintf(&patch, "=== %s (deleted, -%d)\n", text.Line(file.Path), file.Removed)
		case patch.Len()+len(entry) > maxReviewed:
			fmt.Fprintf(&patch, "=== %s (%s, +%d -%d; left out for room, so read it)\n", text.Line(file.Path), file.Action(), file.Added, file.Removed)
		default:
			fmt.Fprintf(&patch, "=== %s\n", entry)
		}
	}
	notes, err := r.notes()
	if err != nil {
		return "", err
	}
	return render("review.md", struct {
		Job
		work.Changes
		Snapshot    Snapshot
		Notes, Diff string
	}{r.job, changes, r.Snapshot(), r.clipNotes(notes), patch.String()})
}

// findings is the arguments of report_review.
type findings struct {
	Summary  string   `json:"summary" jsonschema:"a sentence or two: does the code do what the plan says?"`
	Comments []remark `json:"comments,omitempty" jsonschema:"one for each fault; none if you found none"`
}

type remark struct {
	Kind    string `json:"kind" jsonschema:"missing, wrong or unplanned"`
	Path    string `json:"path,omitempty" jsonschema:"the file, from the working directory; leave it out if no file fits"`
	Line    int    `json:"line,omitempty" jsonschema:"the first line, in the file as it is now; leave it out for a whole file"`
	EndLine int    `json:"end_line,omitempty" jsonschema:"the last line, if there are several"`
	Text    string `json:"text" jsonschema:"what is the matter, and what should be done"`
}

var remarkKinds = map[string]string{"missing": "Missing", "wrong": "Wrong", "unplanned": "Beyond the plan"}

// toReview checks each remark's file and lines against the tree that was reviewed.
func (r *Run) toReview(ctx context.Context, found findings, changes work.Changes) (state.CodeReviewed, error) {
	review := state.CodeReviewed{Summary: strings.TrimSpace(found.Summary)}
	for i, remark := range found.Comments {
		c, err := r.toComment(ctx, remark, changes.To)
		if err != nil {
			return review, fmt.Errorf("comment %d: %w; call report_review again, with all the comments", i+1, err)
		}
		review.Comments = append(review.Comments, c)
	}
	return review, nil
}

func (r *Run) toComment(ctx context.Context, remark remark, tree checkpoint.Tree) (comment.Comment, error) {
	file := ""
	if remark.Path != "" {
		file = path.Clean(r.short(remark.Path))
	}
	c := comment.OnFile(file)
	kind, known := remarkKinds[strings.ToLower(remark.Kind)]
	switch {
	case !known:
		return c, fmt.Errorf("kind is %q, and must be missing, wrong or unplanned", remark.Kind)
	case strings.TrimSpace(remark.Text) == "":
		return c, errors.New("its text is empty")
	case remark.Line != 0:
		version := tree.Get(file)
		data, _ := r.checkpoints.Read(ctx, version) // what cannot be read is nil
		if data == nil || r.job.Access.Restrict(r.repo).Private(file) {
			return c, fmt.Errorf("there is no file %q that you can read; for a deleted or missing one, leave out line", remark.Path)
		}
		if lines := len(diff.Lines(string(data))); remark.Line < 1 || remark.Line > lines {
			return c, fmt.Errorf("%s has %s, so no line %d", file, text.Count(lines, "line"), remark.Line)
		}
		c = comment.New(string(data), 0, remark.Line, max(remark.Line, remark.EndLine))
		c.Path, c.Content = file, version.ID.String()
	}
	c.Author = strings.TrimSpace(r.job.Reviewer.NameBeside(r.job.Agent) + " reviewer")
	c.Body = kind + ": " + strings.TrimSpace(remark.Text)
	return c, nil
}

func (r *Run) noteReview(review state.CodeReviewed) error {
	if len(review.Comments) == 0 {
		r.log.Add(conversation.Success, "The reviewer found no fault. "+review.Summary)
	} else {
		r.log.Add(conversation.Warning, fmt.Sprintf("The reviewer has %s. %s", text.Count(len(review.Comments), "comment"), review.Summary))
	}
	for _, c := range review.Comments {
		r.log.Add(conversation.Warning, c.Where()+": "+c.Body)
	}
	return r.record(review)
}
