package planning

import (
	"context"
	"fmt"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/repo"
)

// The program's own jobs.
const (
	gitJob    = "git"
	surveyJob = "survey"
	treeJob   = "tree"
)

// groundwork owns what the program learns with no model: git's status, the survey,
// and the proof that planning changed no file.
type groundwork struct {
	core  *core
	crew  *crew
	lead  *lead
	file  *planFile
	reach *reach

	surveyed *survey.Result // by this run
	progress Progress
	unproved bool // the working tree cannot be recorded, so this run does without the proof
}

// prepare starts to gather whatever is lacking, and reports whether nothing is.
func (g *groundwork) prepare() (ready bool) {
	s := g.core.now()
	ready = true
	if s.Git == nil {
		ready = false
		g.readGit()
	}
	if onlyUserIsDue := s.Final && !s.ReviewWanted && s.Handled == len(s.Messages); onlyUserIsDue {
		return ready
	}
	outlineLacksSurvey := g.crew.absent() && g.surveyed == nil
	if s.Survey == nil || outlineLacksSurvey {
		ready = false
		g.lead.warm()
		g.survey(s.Task)
	}
	if s.Tree == nil && !g.crew.absent() && !g.unproved {
		ready = false
		g.fingerprint(func(tree repo.Fingerprint) state.Event { return state.Fingerprinted{Tree: tree} })
	}
	return ready
}

func (g *groundwork) readGit() {
	in := g.reach.repo
	read := func(ctx context.Context) (repo.Context, error) { return agent.GitContext(ctx, in) }
	startJob(g.core, gitJob, read, func(git repo.Context, err error) error {
		g.goWithout("git's status", err)
		return g.core.record(state.Grounded{Git: git})
	})
}

func (g *groundwork) survey(task string) {
	in := g.reach.repo
	showProgress := func(done, total int) { g.core.Do(func() { g.progress = Progress{Done: done, Total: total} }) }
	run := func(ctx context.Context) (survey.Result, error) { return survey.Run(ctx, in, task, showProgress) }
	startJob(g.core, surveyJob, run, func(result survey.Result, err error) error {
		g.goWithout("the survey", err)
		g.surveyed = &result
		if err := g.core.record(summarise(result)); err != nil {
			return err
		}
		if g.crew.absent() {
			return nil // the outline follows
		}
		return g.file.redraft()
	})
}

func summarise(result survey.Result) state.Surveyed {
	summary := state.Surveyed{Total: result.Total, TestCommand: result.TestCommand}
	for _, hit := range result.Files {
		summary.Files = append(summary.Files, fmt.Sprintf("%s:%d", hit.Path, hit.Line))
	}
	return summary
}

// surveying is how far a survey under way has come, or nil.
func (g *groundwork) surveying() *Progress {
	if !g.core.Running(surveyJob) {
		return nil
	}
	return new(g.progress)
}

// writeOutline puts the outline in plan.md, once prepare has found all ready.
func (g *groundwork) writeOutline() error {
	return g.file.rewrite(state.ByProgram, survey.Outline(g.core.now().Task, *g.surveyed))
}

// prove compares the working tree with the one from before planning, once that has come to its end.
func (g *groundwork) prove() {
	s := g.core.now()
	owed := s.Tree != nil && s.Proof == nil && !g.unproved
	if owed && concluded(s) && !s.Executing {
		g.fingerprint(func(after repo.Fingerprint) state.Event { return state.Compared{Changed: repo.Changed(*s.Tree, after)} })
	}
}

// concluded reports whether a plan, or the finding that none is needed, is before the user.
func concluded(s state.State) bool { return s.Final || s.NoChange != nil }

func (g *groundwork) fingerprint(event func(repo.Fingerprint) state.Event) {
	startJob(g.core, treeJob, g.reach.repo.Fingerprint, func(tree repo.Fingerprint, err error) error {
		if err != nil {
			g.unproved = true
			g.goWithout("the comparison that shows whether planning changed a file", err)
			return nil
		}
		return g.core.record(event(tree))
	})
}

// goWithout tells the user of an error, if there is one, that planning can outlast.
func (g *groundwork) goWithout(what string, err error) {
	if err != nil {
		g.core.notice("going on without %s: %v", what, err)
	}
}
