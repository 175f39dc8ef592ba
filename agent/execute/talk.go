package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// This file has the user's messages to the executing agent, and their comments on the code.

// Tell gives the agent a message. In mid-step it gets it at once. While a step is
// open it gets it with that step, which starts. After the last step the message is a
// follow-up: one more step, under the same approval and bundle.
func (r *Run) Tell(message string) error { return r.tell(state.ExecutorTold{Text: message}) }

func (r *Run) tell(told state.ExecutorTold) error {
	told.Text = strings.TrimSpace(told.Text)
	switch {
	case r.job.Agent == nil:
		return errors.New("there is no agent to tell; run it again with one")
	case told.Text == "":
		return errors.New("the message is empty; say what should change, or ask a question")
	}
	return r.command(func() error {
		if err := r.record(told); err != nil {
			return err
		}
		if r.activity == nil {
			r.start(r.work)
		} else if r.talk != nil {
			r.talk.Wake()
		}
		return nil
	})
}

// hear takes the waiting messages for a turn, or gives "". They go into notes.md,
// from where they reach any later agent. Those that come after finish_step wait.
func (r *Run) hear(t *turn) (prompt string) {
	r.with(func() {
		messages := r.history.Unheard
		if len(messages) == 0 || t.ending != nil {
			return
		}
		for _, message := range messages {
			r.log.Add(conversation.Heard, message)
			if err := r.note(func(notes string) text.Edit { return track.AddFinding(notes, "The user's messages", message) }); err != nil {
				r.log.Add(conversation.Warning, err.Error())
			}
		}
		_ = r.record(state.ExecutorHeard{})                              // a failure stops the activity
		prompt, _ = render("message.md", strings.Join(messages, "\n\n")) // it only quotes
	})
	return prompt
}

// openFollowUp is the number of a follow-up that was begun and not ended, or 0.
func openFollowUp(history state.Execution) int {
	for step := 1; step <= history.Count(); step++ {
		if work := history.Work[step]; history.Extra(step).Kind == state.FollowUp && work.Started && !work.Ended {
			return step
		}
	}
	return 0
}

func owesFollowUp(history state.Execution) bool {
	return len(history.Unheard) > 0 || openFollowUp(history) > 0
}

// followUp has the agent deal with an unfinished follow-up, or else with the waiting messages.
func (r *Run) followUp(ctx context.Context) error {
	if err := cmp.Or(r.job.Meter.Check(), r.checkTree()); err != nil {
		return err
	}
	var step int
	var again bool
	if err := r.try(func() error {
		step = openFollowUp(r.history)
		if again = step > 0; !again {
			step = r.history.Count() + 1
			if err := r.record(state.FollowUpAdded{Step: step, Text: strings.Join(r.history.Unheard, "\n\n")}); err != nil {
				return err
			}
		}
		r.log.Add(conversation.Heading, r.name(step))
		r.log.Add(conversation.Heard, r.history.Extra(step).Text)
		return nil
	}); err != nil {
		return err
	}
	end, err := r.assign(ctx, step, func(retried bool) (string, error) { return r.followUpPrompt(step, again || retried) })
	if err != nil {
		return err
	}
	return r.try(func() error {
		if end.answer {
			return r.record(state.StepEnded{Step: step, Done: true, Note: end.Note})
		}
		return errors.Join(r.end(step, end), r.addStatus(r.name(step)+" is "+end.Status, r.history.Verification.Passed()))
	})
}

// SaveComment adds a comment on the code, or replaces the one with its ID.
func (r *Run) SaveComment(c comment.Comment) error {
	return r.command(func() error { return r.record(state.CodeCommented(c)) })
}

// DeleteComment deletes a comment on the code.
func (r *Run) DeleteComment(id string) error { return r.SaveComment(comment.Comment{ID: id}) }

// MarkSeen notes the content of a file that the user has read. "" takes the mark away.
func (r *Run) MarkSeen(path, content string) error {
	return r.command(func() error { return r.record(state.FileSeen{Path: path, Content: content}) })
}

// CommentBatch gives the unsent comments as markdown, at the lines that they have now. It is slow work.
func (r *Run) CommentBatch() (string, error) {
	told, err := r.batch()
	return told.Text, err
}

// SendComments is Tell with the CommentBatch, whose comments then count as sent.
func (r *Run) SendComments() error {
	told, err := r.batch()
	if err != nil {
		return err
	}
	return r.tell(told)
}

func (r *Run) batch() (told state.ExecutorTold, err error) {
	w := r.Work()
	changes, err := w.Changes(r.ctx, work.Scope{})
	if err != nil {
		return told, err
	}
	for placed := w.Locate(r.ctx, comment.Unsent(w.Comments), changes.Files); len(placed) > 0; {
		path := placed[0].Path
		count := slices.IndexFunc(placed, func(c comment.Placed) bool { return c.Path != path })
		if count < 0 {
			count = len(placed)
		}
		for _, c := range placed[:count] {
			told.Comments = append(told.Comments, c.ID)
		}
		told.Text += comment.Batch(cmp.Or(path, "the whole change"), placed[:count]) + "\n"
		placed = placed[count:]
	}
	return told, nil
}

var batchHeading = text.NewPattern(`(?m)^# Comments on (.+)$`)

// gist is a follow-up's message in a line.
func gist(message string) string {
	var files []string
	for _, match := range batchHeading().FindAllStringSubmatch(message, -1) {
		files = append(files, match[1])
	}
	if len(files) > 0 && strings.HasPrefix(message, "# ") {
		message = fmt.Sprintf("Comments on %s", strings.Join(files, ", "))
	}
	return text.Clip(text.Line(message), 200)
}
