package planning

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file holds a lead that does without explorers to the files that it has opened itself.

var (
	shownByGit = text.NewPattern(`show\W+HEAD:([^"]+)`)
	// pastTheEnd matches what our tool and Claude Code's answer to a read that shows no line.
	pastTheEnd = text.NewPattern(`^\[it has [1-9]\d* lines\]|^.*shorter than the provided offset`)
)

// noteReads gives the observer of the lead's events that records each file that it reads. That needs no lock.
func (l *lead) noteReads() func(agent.Event) {
	reading := map[string]string{} // the path of each open call
	return func(event agent.Event) {
		switch event := event.(type) {
		case agent.ToolStarted:
			if event.Call.Tool == "Read" {
				reading[event.Call.ID] = event.Call.Path
			} else if shown := shownByGit().FindSubmatch(event.Call.Input); shown != nil && event.Call.Tool == "git" {
				reading[event.Call.ID] = filepath.Join(l.crew.reach.repo.Top(), string(shown[1]))
			}
		case agent.ToolEnded:
			path, err := filepath.EvalSymlinks(reading[event.ID])
			wasRead := reading[event.ID] != "" && !event.Failed && err == nil && !pastTheEnd().MatchString(event.Output)
			if wasRead && !slices.Contains(l.core.now().Opened, path) {
				_ = l.core.journal.Record(state.Opened{Path: path}) // whoever records next meets the same fault
			}
			delete(reading, event.ID)
		}
	}
}

// leadExplores reports whether the task is of a size that has explorers, and the lead stands in for them.
func leadExplores(s state.State) bool { return s.Size == "medium" && len(s.Explorers) == 0 }

// checkOpened refuses changes to text files that the lead could have opened, and has not.
// Those that were attached or handed on count as opened, and so do the agent's instructions and the files of the plan that the user already has.
func (l *lead) checkOpened(ctx context.Context, changes []plan.Change, current string) error {
	s, in := l.core.now(), l.crew.reach.forAgents()
	known, unopened := []string{"AGENTS.md", "CLAUDE.md"}, []string{}
	for _, attached := range s.Attachments {
		known = append(known, attached.Path)
	}
	for _, cited := range citedForLead(s) {
		known = append(known, cited.Path)
	}
	for _, change := range plan.Parse(current).Changes {
		if s.WasFinal {
			known = append(known, change.Path)
		}
	}
	changes = slices.DeleteFunc(changes, func(c plan.Change) bool { return slices.Contains(known, c.Path) })
	for _, file := range filesOf(ctx, in, changes) {
		resolved, _ := in.Resolve(file) // what cannot be resolved cannot be read
		if slices.Contains(known, file) || slices.Contains(s.Opened, resolved) || in.Private(file) {
			continue
		}
		data, _ := in.ReadFile(file) // a new file has nothing to read
		if _, isText := text.Readable(data); isText && len(data) > 0 {
			unopened = append(unopened, file)
		}
	}
	if len(unopened) == 0 {
		return nil
	}
	return errors.New(prompt("unopened.md", unopened))
}

// wholeFolders has a pattern for each folder that a plan lists as changed, and in which it names no file.
func wholeFolders(markdown string) (patterns []plan.Change) {
	doc := plan.Parse(markdown)
	for _, ref := range doc.References {
		inIt := func(c plan.Change) bool { return strings.HasPrefix(c.Path+"/", ref.Path+"/") }
		if ref.Kind == plan.Folder && ref.Listed && ref.Intent.Changes() && !slices.ContainsFunc(doc.Changes, inIt) {
			patterns = append(patterns, plan.Change{Path: ref.Path + "/**"})
		}
	}
	return patterns
}

// filesOf lists the files of some changes, with those that a pattern stands for.
func filesOf(ctx context.Context, in *repo.Repo, changes []plan.Change) (files []string) {
	for _, change := range changes {
		if !strings.Contains(change.Path, "*") || change.New {
			files = append(files, change.Path)
			continue
		}
		all, _ := in.Files(ctx) // the check has met any fault
		for _, file := range all {
			if doublestar.MatchUnvalidated(change.Path, file) {
				files = append(files, file)
			}
		}
	}
	return files
}
