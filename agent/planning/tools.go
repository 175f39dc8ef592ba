package planning

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// This file has the host tools that several roles share. Each phase's file has its own.

func (e *Engine) spec(system string, tools ...agent.Tool) agent.Spec {
	return agent.Spec{
		Mode: agent.Plan, Dir: e.repo.Root, AddDirs: e.repo.Added, Access: e.options.Access,
		System: system, Tools: tools, PassEnv: e.options.PassEnv,
	}
}

// call runs a host tool with the mutex held. A call whose turn or lane was stopped changes
// nothing. While plan.md is missing it waits, since git may be about to bring that back.
func (e *Engine) call(ctx context.Context, do func() (string, error)) (result string, err error) {
	e.waitOut(ctx, errSaving, ErrPlanMissing)
	err = e.command(func() (err error) {
		err = ctx.Err()
		if err == nil {
			result, err = do()
		}
		return err
	})
	// A model can do nothing about the disk, so the work stops and the user is told.
	if _, ofDisk := errors.AsType[syscall.Errno](err); ofDisk {
		e.update(func() error {
			e.stopAgents()
			return err
		})
	}
	return result, err
}

// forAgents is the repository less the files that the user's deny rules keep from agents.
func (e *Engine) forAgents() *repo.Repo {
	return e.options.Access.Restrict(e.repo)
}

func (e *Engine) gitTool() agent.Tool { return agent.GitTool(e.forAgents()) }

type findingArguments struct {
	Topic string `json:"topic" jsonschema:"one of: Reusable code, Patterns, Coupling, Tests, Similar features; or a short topic of your own"`
	Text  string `json:"text" jsonschema:"one fact in a sentence or two, citing code as path:line in backticks"`
}

type explorerFindingArguments struct {
	findingArguments
	Last bool `json:"last,omitempty" jsonschema:"true on the finding that completes your mission; it ends your turn"`
}

const findingDescription = "Save one thing that you learnt about the code, as soon as you learn it. " +
	"Its files, lines and symbols are checked; the user sees it at once, and later agents get it."

func (e *Engine) leadFindingTool() agent.Tool {
	return agent.NewTool("record_finding", findingDescription, func(ctx context.Context, a findingArguments) (string, error) {
		return e.takeFinding(ctx, state.Lead, a)
	})
}

func (e *Engine) explorerFindingTool(lane string) agent.Tool {
	return agent.NewTool("record_finding", findingDescription, func(ctx context.Context, a explorerFindingArguments) (string, error) {
		if a.Last {
			agent.EndTurn(ctx)
		}
		return e.takeFinding(ctx, lane, a.findingArguments)
	})
}

func (e *Engine) takeFinding(ctx context.Context, lane string, a findingArguments) (string, error) {
	finding := state.Finding{Lane: lane, Topic: text.Line(a.Topic), Text: strings.TrimSpace(text.Safe(a.Text))}
	if finding.Topic == "" || finding.Text == "" || len(finding.Text) > conversation.MaxWords {
		return "", errors.New("a finding needs a topic and a text of a few sentences at most; send it again")
	}
	if err := e.grounded(ctx, finding.Text); err != nil {
		return "", err
	}
	return e.call(ctx, func() (string, error) { return "Recorded.", e.keep(finding) })
}

// grounded refuses a text that cites what is not there. It takes the mutex itself.
func (e *Engine) grounded(ctx context.Context, markdown string) error {
	e.mu.Lock()
	r := e.forAgents()
	e.mu.Unlock()
	report, err := check.Run(ctx, r, markdown, check.Options{MayWaive: func(string) bool { return false }})
	if err != nil || report.OK {
		return err
	}
	return errors.New("nothing was saved, because of these references:\n" + report.Listed(false) +
		"Look each up in the code, and call again. Write (new) after a file or name that does not exist yet.")
}

// keep saves a finding. The notes go first, since they take a repeat without harm.
func (e *Engine) keep(finding state.Finding) error {
	if slices.Contains(e.state.Findings, finding) {
		return nil
	}
	e.note(finding)
	if err := e.record(state.Found(finding)); err != nil {
		return err
	}
	return e.growDraft(finding)
}

// note adds a finding to notes.md. Planning can go on without that file.
func (e *Engine) note(finding state.Finding) {
	err := track.Change(e.options.Store.Folder, track.NotesFile, func(notes string) ([]text.Edit, error) {
		return []text.Edit{track.AddFinding(notes, finding.Topic, finding.Text)}, nil
	})
	if err != nil {
		e.notice("findings are not reaching the notes: %v", err)
	}
}
