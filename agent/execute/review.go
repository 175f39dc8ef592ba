package execute

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan"
	sourcecode "ultraplan/plan/code"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// maxReviewed is how many bytes of the diff a reviewer is given. It can read the other files.
const maxReviewed = 200 << 10

// evidenceWait bounds how long a review waits for the hunks' marks. It is given those that are found by then.
const evidenceWait = 20 * time.Second

// reviewer has a fresh agent, which can only read, compare the code with the plan. One activity uses it at a time.
type reviewer struct {
	*core
	job     Job
	notes   *notebook
	prompts *prompts
	prover  *prover
}

// agentName is "" if the reviewing agent is the executing one.
func (r *reviewer) agentName() string { return r.job.Reviewer.NameBeside(r.job.Agent) }

func (r *reviewer) review(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, evidenceWait)
	r.prover.await(brief)
	cancel()
	changes, err := r.work().Differ().Changes(ctx, work.Scope{})
	if err != nil {
		return err
	}
	if len(changes.Files) == 0 {
		return errors.New("the run has changed no file")
	}
	prompt, cited, err := r.prompt(ctx, changes)
	if err != nil {
		return err
	}
	heading := "Review of the code against the plan"
	if by := r.agentName(); by != "" {
		heading += ", by " + by
	}
	r.log.Add(conversation.Heading, heading)
	var reported atomic.Bool
	report := agent.NewTool("report_review", "Report what you found, once.", func(ctx context.Context, found findings) (string, error) {
		review, err := r.toReview(ctx, found, changes)
		if err != nil {
			return "", err
		}
		review.By = r.agentName()
		if reported.Swap(true) {
			return "", errors.New("your review is already recorded; end your turn")
		}
		agent.EndTurn(ctx)
		return "Recorded.", r.noteReview(review)
	})
	spec := agent.Spec{
		Mode: agent.Plan, Dir: r.job.Dir, AddDirs: r.job.Added, Access: r.job.Access, Model: r.job.Reviewer.Model,
		PassEnv: r.job.PassEnv, System: reviewerPrompt, Tools: []agent.Tool{report},
	}
	talk := conversation.New(ctx, r.conversing(r.job.Reviewer.Agent, state.Reviewer, spec))
	defer talk.Close()
	stopClock := r.clock.run()
	defer stopClock()
	_, err = talk.Run(ctx, conversation.Turn{
		Message:  func(bool) (string, error) { return r.job.Mask().Text(prompt), nil },
		Cited:    func() []agent.Citation { return cited },
		Reminder: func() string { return "You have not reported. Call `report_review` now, even if you found nothing." },
		Done:     reported.Load,
	})
	if err == nil && !reported.Load() {
		err = errors.New("the reviewer stopped without reporting")
	}
	return err
}

// hunkEnds cites the places where a file's changes meet its other lines.
func hunkEnds(file work.File) agent.Citation {
	ends := agent.Citation{Path: file.Path}
	for _, hunk := range file.Hunks {
		for _, line := range []int{hunk.New.Start + 1, hunk.New.End + 1} {
			ends.Lines = append(ends.Lines, sourcecode.Span{First: line, Last: line})
		}
	}
	return ends
}

// prompt also cites the code around the changes that it shows. The diff has all of a new file.
func (r *reviewer) prompt(ctx context.Context, changes work.Changes) (prompt string, cited []agent.Citation, err error) {
	readable := r.job.Access.Restrict(r.repo)
	var patch strings.Builder
	for _, file := range changes.Files {
		ignoredData := file.Ignored && !file.Planned && !plan.IsSource(file.Path)
		switch entry := DiffEntry(file.File); {
		case slices.ContainsFunc(file.Paths(), readable.Private), ignoredData:
			fmt.Fprintf(&patch, "=== %s (private, so not shown)\n", text.Line(file.Path))
		case !file.New.Exists(): // the text of a deleted library would leave no room for the new code
			fmt.Fprintf(&patch, "=== %s (deleted, -%d)\n", text.Line(file.Path), file.Removed)
		case patch.Len()+len(entry) > maxReviewed:
			fmt.Fprintf(&patch, "=== %s (%s, +%d -%d; left out for room, so read it)\n", text.Line(file.Path), file.Action(), file.Added, file.Removed)
		default:
			fmt.Fprintf(&patch, "=== %s\n", entry)
			if file.Old.Exists() {
				cited = append(cited, hunkEnds(file))
			}
		}
	}
	notes, err := r.notes.read()
	if err != nil {
		return "", nil, err
	}
	job := r.job
	if job.Plan, err = r.prompts.renumbered(ctx); err != nil {
		return "", nil, err
	}
	prompt, err = render("review.md", struct {
		Job
		work.Changes
		Snapshot    Snapshot
		Notes, Diff string
	}{job, changes, r.status.snapshot(), r.notes.clip(notes), patch.String()})
	return prompt, cited, err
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
func (r *reviewer) toReview(ctx context.Context, found findings, changes work.Changes) (state.CodeReviewed, error) {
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

func (r *reviewer) toComment(ctx context.Context, remark remark, tree checkpoint.Tree) (comment.Comment, error) {
	file := ""
	if remark.Path != "" {
		file = path.Clean(relative(r.job.Dir, remark.Path))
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
	c.Author = strings.TrimSpace(r.agentName() + " reviewer")
	c.Body = kind + ": " + strings.TrimSpace(remark.Text)
	return c, nil
}

func (r *reviewer) noteReview(review state.CodeReviewed) error {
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
