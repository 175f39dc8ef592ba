package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/planning"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// This file leads from one stage of a task to the next. Each is a plan of its own.

// ErrNoStage means that no task has a stage left to plan.
var ErrNoStage = errors.New(`no later stage is listed; start another task with: ultraplan "your task"`)

// ErrUnfinished is in the error of a next stage that comes too early.
var ErrUnfinished = errors.New("the present stage is not over")

// stagePlan is a plan, current or archived, that is one of a task's stages.
type stagePlan struct {
	state.State
	folder   disk.Folder
	archived string // its name, or "" for the current plan
}

func (p stagePlan) task() string { return cmp.Or(p.Stages.Task, p.Task) }

// follows reports whether a plan is a further stage of another's task.
func (p stagePlan) follows(other stagePlan) bool {
	return p.task() == other.task() && len(p.Stages.Done) > len(other.Stages.Done)
}

// title is its line in the list of stages.
func (p stagePlan) title() string {
	markdown, _ := p.folder.ReadText(store.PlanFile, text.MaxPlan) // without it, the task is the title
	return p.StageTitle(TitleOf(p.State, markdown.Text))
}

// allPlans lists the current plan, and then the archived ones.
func allPlans(plans store.Store, current state.State) []stagePlan {
	all := []stagePlan{{State: current, folder: plans.Folder}}
	names, _ := plans.Archived() // one that cannot be read has no stages
	for _, name := range names {
		archived, _ := journal.Peek(plans.InArchive(name))
		all = append(all, stagePlan{State: archived, folder: plans.InArchive(name), archived: name})
	}
	return all
}

// reopening gives the events for a plan that comes back from an archive. If a further stage has begun, that has the true list of later ones.
func reopening(from store.Store, reopened state.State) []state.Event {
	all := allPlans(from, reopened)
	if later := reopened.Stages.Later; len(later) > 0 && slices.ContainsFunc(all, func(other stagePlan) bool { return other.follows(all[0]) }) {
		return []state.Event{state.StagesEdited{Shown: later}}
	}
	return nil
}

// lastStage is the furthest stage of the task that has later ones and was worked on last.
func lastStage(all []stagePlan) (last stagePlan, found bool) {
	for _, p := range all {
		overtakes := func(other stagePlan) bool {
			further := cmp.Or(len(other.Stages.Done)-len(p.Stages.Done), other.Updated.Compare(p.Updated)) > 0
			return further && other.task() == p.task()
		}
		if len(p.Stages.Later) == 0 || slices.ContainsFunc(all, overtakes) {
			continue
		}
		if p.archived == "" {
			return p, true
		}
		if p.Updated.After(last.Updated) {
			last, found = p, true
		}
	}
	return last, found
}

// NextStage is the opening that plans the next stage. With regardless, the one before need not be finished and committed.
func (o Options) NextStage(ctx context.Context, regardless bool) (Opening, error) {
	current, err := Glance(ctx, o)
	if err != nil {
		return Opening{}, err
	}
	all := allPlans(o.Store(), current.State)
	last, found := lastStage(all)
	if !found {
		return Opening{}, ErrNoStage
	}
	if err := o.plannedElsewhere(last); err != nil {
		return Opening{}, err
	}
	unfinished := o.unfinished(ctx, last)
	if err := cmp.Or(unfinished, o.uncommitted(ctx, last)); err != nil && !regardless {
		return Opening{}, fmt.Errorf("%w: %w", ErrUnfinished, err)
	}
	title, notes := last.title(), last.notes()
	for _, earlier := range all {
		if last.follows(earlier) { // it may have been reopened since
			notes = earlier.withDecided(notes, earlier.followUps())
		}
	}
	opening := Opening{Task: &planning.Task{Text: last.Stages.Later[0], Stages: &state.Stages{
		Task: last.task(), Done: append(slices.Clip(last.Stages.Done), title), Later: last.Stages.Later[1:],
		Notes: notes, Answers: last.StandingRounds(), Unfinished: last.Stages.Unfinished, Dropped: last.Stages.Dropped,
	}}}
	if unfinished != nil {
		opening.Task.Stages.Unfinished = append(slices.Clip(last.Stages.Unfinished), title)
	}
	if branch := current.Branching; branch != nil {
		opening.Branched = &state.Branched{Branch: branch.Branch, Base: branch.Base, Origin: branch.Origin, Ready: current.Readied}
	}
	return opening, nil
}

// plannedElsewhere fails if another worktree has a stage that comes after one.
func (o Options) plannedElsewhere(p stagePlan) error {
	for _, tree := range o.Repo.Worktrees()[1:] {
		other, _ := journal.Peek(store.At(tree.Root, o.Trust()).Folder) // most have no plan
		if other.Stages.Task == p.task() && len(other.Stages.Done) > len(p.Stages.Done) {
			return fmt.Errorf("%s has begun in %s; go on there, or end it with 'ultraplan finish'", other.Stages.Label(), text.Line(tree.Root))
		}
	}
	return nil
}

// unfinished says why a stage's work is not in this checkout, or is nil.
func (o Options) unfinished(ctx context.Context, p stagePlan) error {
	switch {
	case p.Discarded:
		return fmt.Errorf("its branch was discarded; 'ultraplan --resume=%s' takes its plan up again", p.archived)
	case p.Phase() != state.Done && p.archived != "":
		return fmt.Errorf("it was archived unfinished; 'ultraplan --resume=%s' goes on with it", p.archived)
	case p.Phase() != state.Done && p.Execution.Stopped:
		return errors.New("it was stopped short of its last step; 'ultraplan execute' goes on")
	case p.Phase() != state.Done:
		return errors.New("first " + NextAction(p.State))
	}
	lacking, all := work.Lacking(ctx, o.Repo, p.Execution)
	switch fromWorktree := p.archived != "" && p.Branching != nil; {
	case fromWorktree && len(lacking) > 0:
		return fmt.Errorf("this checkout lacks its work on %s; merge or pull the branch %s, or go on there after 'ultraplan --resume=%s'",
			text.Few(lacking), text.Line(p.Branching.Branch), p.archived)
	case 2*len(lacking) > all: // the user may have renamed or reverted a few
		return fmt.Errorf("this checkout lacks its work on %s, as after a stash, a reset or a change of branch; bring that back", text.Few(lacking))
	}
	return nil
}

// uncommitted names the files of a stage that are not in the commits yet, or is nil. The user may have committed them with their own git.
func (o Options) uncommitted(ctx context.Context, p stagePlan) error {
	files := p.Execution.UncommittedFiles()
	switch {
	case p.archived != "":
		return nil
	case work.IsTakenBack(ctx, o.Repo, p.Execution):
		for _, piece := range p.Execution.Pieces {
			files = append(files, piece.Files()...)
		}
	case p.Execution.AllCommitted():
		return nil
	}
	changes, _ := o.Repo.Uncommitted(ctx) // outside git there is nothing to commit
	files = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(files))), func(file string) bool {
		// A change is a status of three characters, and a file or a new folder.
		return !slices.ContainsFunc(changes, func(change string) bool { return strings.HasPrefix(file+"/", strings.TrimSuffix(change[3:], "/")+"/") })
	})
	if len(files) > 0 {
		return fmt.Errorf("first commit %s", text.Few(files))
	}
	return nil
}

// notes are a stage's notes.md, without its errors and with what was decided in it.
func (p stagePlan) notes() string {
	file, _ := p.folder.ReadText(track.NotesFile, text.MaxPlan) // most have none
	notes := strings.Replace(file.Text, track.Errors(file.Text), "", 1)
	decided := []string{planning.ChosenApproach(p.State)}
	if p.Brief != nil && !p.Replanned { // or it sums up a course that was given up
		decided = slices.Concat(decided, []string{p.Brief.Summary}, p.Brief.Constraints, p.Brief.Assumptions)
	}
	return p.withDecided(notes, append(decided, p.followUps()...))
}

// followUps has a sentence for each of the user's messages whose changes stand.
func (p stagePlan) followUps() (said []string) {
	for step := range p.Execution.Count() {
		stands := slices.ContainsFunc(p.Execution.PiecesOf(step+1), func(piece state.Piece) bool { return len(piece.Files()) > 0 })
		if extra := p.Execution.Extra(step + 1); extra.Kind == state.FollowUp && stands {
			said = append(said, "The code was changed afterwards, when the user said: "+text.Clip(text.Line(extra.Text), 400))
		}
	}
	return said
}

// withDecided adds those of a stage's decisions that some notes lack.
func (p stagePlan) withDecided(notes string, decided []string) string {
	for _, decision := range decided {
		edit := track.AddFinding(notes, "Decided for "+p.title(), decision)
		notes = notes[:edit.Start] + edit.New + notes[edit.End:]
	}
	return notes
}
