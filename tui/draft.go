package tui

import (
	"strings"

	"ultraplan/plan/text"
)

// This file keeps a half-typed task in the user's own folder, until a plan holds it.

func (a *App) taskDraftName() string { return "drafts/" + text.Hash(a.options.Flow.Repo.Root) }

func (a *App) taskDraft() string {
	saved, _ := a.options.UserState.Read(a.taskDraftName()) // none is empty
	return string(saved)
}

func (a *App) keepTaskDraft(typed string) error {
	return a.options.UserState.WriteUnsynced(a.taskDraftName(), []byte(typed))
}

// dropTaskDraft leaves a draft of any other task alone.
func (a *App) dropTaskDraft(begun string) error {
	if strings.TrimSpace(a.taskDraft()) != begun {
		return nil
	}
	return a.options.UserState.Remove(a.taskDraftName())
}
