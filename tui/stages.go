package tui

import (
	"context"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// This file has the keys for a task's later stages.

func (b *workbench) nextStageAction() keys.Action {
	return keys.NextStage.Do(b.planNextStage).Unless(b.now.Watching, watchingReason).
		Unless(len(b.now.Stages.Later) == 0, "no later stage is listed; "+keys.EditStages.Key()+" lists one").
		Unless(b.now.RunIsBusy(), "work is under way")
}

// nextStageIsDue reports whether this one is finished and committed, and another follows.
func nextStageIsDue(s state.State) bool {
	return len(s.Stages.Later) > 0 && s.Phase() == state.Done && (s.Execution.AllCommitted() || !s.Execution.HasWork())
}

func (b *workbench) planNextStage() {
	find := func(ctx context.Context) (workspace.Opening, error) { return b.options.NextStage(ctx, false) }
	wait(b.app, "The next stage", "Gathering what carries over…", find, func(opening workspace.Opening, err error) {
		if !b.host.Fail(err) {
			b.app.open(b.options, opening)
		}
	})
}

func (b *workbench) editStagesAction() keys.Action {
	return keys.EditStages.Do(func() {
		shown, planning := b.now.Stages.Later, b.workspace.Planning()
		b.host.Ask(frame.Prompt{
			Title: "The later stages", Hint: "A line for each, in order. Each gets a plan and a commit of its own.",
			Value: strings.Join(shown, "\n"), Send: func(lines string) error { return planning.EditStages(shown, lines) },
		})
	}).Unless(b.now.Watching, watchingReason)
}
