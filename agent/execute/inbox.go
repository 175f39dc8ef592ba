package execute

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent/conversation"
	"ultraplan/plan/comment"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
)

// inbox holds the user's messages until the executing agent gets them, within a step or as a follow-up.
type inbox struct {
	*core
	notes *notebook
	mu    sync.Mutex // keeps a message from coming while the waiting ones are taken, which would drop it
}

func (in *inbox) post(told state.ExecutorTold) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.record(told)
}

// take gives the waiting messages as a prompt, or "". They go into notes.md, from where they reach any later agent.
func (in *inbox) take() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	messages := in.execution().Unheard
	if len(messages) == 0 {
		return ""
	}
	for _, message := range messages {
		in.log.Add(conversation.Heard, message)
		if err := in.notes.addFinding("The user's messages", message); err != nil {
			in.log.Add(conversation.Warning, err.Error())
		}
	}
	_ = in.record(state.ExecutorHeard{})                              // a failure stops the activity
	prompt, _ := render("message.md", strings.Join(messages, "\n\n")) // it only quotes
	return prompt
}

// nextFollowUp gives the follow-up that is unfinished, or else makes one of the waiting messages.
func (in *inbox) nextFollowUp() (step int, begunBefore bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	x := in.execution()
	if open := unfinishedFollowUp(x); open > 0 {
		return open, true, nil
	}
	step = x.Count() + 1
	return step, false, in.record(state.FollowUpAdded{Step: step, Text: strings.Join(x.Unheard, "\n\n")})
}

// unfinishedFollowUp is the number of a follow-up that was begun and not ended, or 0.
func unfinishedFollowUp(x state.Execution) int {
	for step := 1; step <= x.Count(); step++ {
		if work := x.Work[step]; x.Extra(step).Kind == state.FollowUp && work.Started && !work.Ended {
			return step
		}
	}
	return 0
}

func owesFollowUp(x state.Execution) bool { return len(x.Unheard) > 0 || unfinishedFollowUp(x) > 0 }

// commentBatch is the message of the unsent comments, file by file, at the lines that they have now.
func commentBatch(ctx context.Context, w *work.Work) (told state.ExecutorTold, err error) {
	changes, err := w.Differ().Changes(ctx, work.Scope{})
	if err != nil {
		return told, err
	}
	for placed := w.Differ().Locate(ctx, comment.Unsent(w.Comments), changes.Files); len(placed) > 0; {
		path := placed[0].Path
		count := slices.IndexFunc(placed, func(c comment.Placed) bool { return c.Path != path })
		if count < 0 {
			count = len(placed)
		}
		for _, c := range placed[:count] {
			told.Comments = append(told.Comments, c.ID)
		}
		told.Text += comment.Batch(commentedPlace(path), placed[:count]) + "\n"
		placed = placed[count:]
	}
	return told, nil
}

func commentedPlace(path string) string { return cmp.Or(path, "the whole change") }
