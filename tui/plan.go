package tui

import (
	"errors"

	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/tui/keys"
	"ultraplan/tui/planpane"
)

// This file connects the plan pane to the workspace.

const commentDraft = "comment"

var authors = map[state.Author]string{state.ByProgram: "ultraplan", state.ByLead: "the lead", state.ByUser: "you"}

func planContent(now workspace.Snapshot) planpane.Content {
	content := planpane.Content{
		Text: now.Text, Revision: now.Current().Number, Report: now.Report, Checking: !now.Checked,
		Comments: now.Comments, Seen: now.Seen, Approved: now.ApprovedAt, AnyLength: now.Adopted,
	}
	for _, revision := range now.Revisions {
		content.Revisions = append(content.Revisions, planpane.Revision{Number: revision.Number, Author: authors[revision.Author], Time: revision.Time})
	}
	if !now.WasFinal {
		content.Report.Reading.Doubts = nil // a draft has no steps yet, which is no fault
	}
	if now.Executing {
		// The steps make and move what the plan cites, which is no fault of the plan.
		content.Report.Findings = nil
	}
	if errors.Is(now.Problem, planning.ErrPlanMissing) {
		content.Problem = "plan.md is missing. This is its last text."
	} else if now.Problem != nil {
		content.Problem = now.Problem.Error()
	}
	if now.Watching {
		content.ReadOnly = watchingReason
	}
	if now.AgentName == "" {
		content.NoLead = "there is no agent in this run; " + keys.CopyComments.Key() + " copies the comments"
	}
	return content
}
