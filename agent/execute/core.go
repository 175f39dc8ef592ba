package execute

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// core is what all owners of a run share. Its fields do not change once the run is open.
type core struct {
	plan        approvedPlan
	journal     *journal.Journal
	repo        *repo.Repo
	checkpoints *checkpoint.Store
	jobs        *job.Core
	status      *status
	log         *conversation.Log
	meter       *conversation.Meter
	clock       *clock
	names       callNames
	memory      disk.Memory
	userState   disk.Folder
	printed     *printed
	withheld    []string     // the variables that no command gets
	checkIntact func() error // may be nil
}

func newCore(j Job, in *repo.Repo) *core {
	c := &core{plan: readPlan(j.Plan, j.Task, lackingPrograms(j)), journal: j.Journal, repo: in, meter: j.Meter, clock: &clock{}, printed: &printed{}, checkIntact: j.Intact}
	c.memory = *cmp.Or(j.Memory, new(disk.NewTrust(j.State).Memory(repo.Identity(in.Root))))
	c.withheld, c.userState = j.Withheld(), j.State
	c.status = newStatus(c.plan, j.Journal, j.Meter)
	c.jobs, c.names = c.status.jobs, callNames{dir: j.Dir, sandboxed: j.Sandbox.On}
	c.log = conversation.NewLog(conversation.LogOptions{Limit: maxEntries, Subject: c.names.subject, OnChange: j.Journal.Signal})
	return c
}

// intact returns why work may not go on, or nil.
func (c *core) intact() error {
	if c.checkIntact == nil {
		return nil
	}
	return conversation.Recover(c.checkIntact)
}

// stop cuts the activity short, if there is one.
func (c *core) stop(cause error) { c.jobs.Do(func() { c.jobs.Cancel(activityJob, cause) }) }

// conversing gives the options by which an agent's costs and waits show in the snapshot.
// A wait for a usage limit or an outage is not the agent's work.
func (c *core) conversing(with agent.Agent, role state.Role, spec agent.Spec) conversation.Options {
	showLimit := func(until time.Time) { c.status.change(func(m *moment) { m.activity.limitedUntil = until }) }
	return conversation.Options{
		Agent: with, Role: role, Spec: spec, Lane: state.Executor, Meter: c.meter, Log: c.log,
		OnEvent: c.status.showCost, OnUnanswered: c.clock.refund,
		OnLimit: func() (lifted func()) {
			release := c.clock.hold()
			showLimit(c.meter.LimitedUntil())
			return func() {
				showLimit(time.Time{})
				release()
			}
		},
	}
}

func (c *core) execution() state.Execution { return c.journal.State().Execution }

func (c *core) name(step int) string { return c.execution().Name(step) }

// record journals events and publishes them. Work that cannot be journalled must not go on, so a
// failure also stops the activity.
func (c *core) record(events ...state.Event) error {
	if err := c.journal.Record(events...); err != nil {
		c.stop(err)
		return err
	}
	c.status.publish()
	return nil
}

// work is the execution as it stands, with its tree.
func (c *core) work() *work.Work {
	return &work.Work{Execution: c.execution(), Repo: c.repo, Store: c.checkpoints, Log: func(events ...state.Event) (state.Execution, error) {
		err := c.record(events...)
		return c.execution(), err
	}}
}

// relative spells a path from a folder, if it lies below it.
func relative(dir, path string) string {
	if within, inside := disk.Within(dir, path); inside {
		return filepath.ToSlash(within)
	}
	return path
}

// approvedPlan is the text that a run carries out.
type approvedPlan struct {
	markdown string
	id       string // as task_plan.md names it
	doc      *plan.Doc
	steps    []string // the text of each box
	commands []string // of the verification
	lacking  []string // the programs whose commands it leaves out
	task     string   // in a line
	title    string   // of a commit and of the report
}

// lackingPrograms are those whose commands the verification leaves out. An execution keeps the ones that it began with.
func lackingPrograms(j Job) []string {
	origin := j.Journal.State().Execution.Origin
	switch {
	case work.IsIn(origin, j.Dir) && origin.Text == j.Plan:
		return origin.Lacking
	case j.Checked != nil:
		return j.Checked.Lacking
	}
	return plan.Parse(j.Plan).Lacking(j.Dir)
}

func readPlan(markdown, task string, lacking []string) approvedPlan {
	doc := plan.Parse(markdown).Without(lacking)
	p := approvedPlan{markdown: markdown, id: text.Hash(markdown)[:32], doc: doc, lacking: lacking, commands: doc.Verification.Commands}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	p.task = text.Line(cmp.Or(firstLine, doc.Title, "Untitled"))
	p.title = capitalised(cmp.Or(doc.Headline(), p.task))
	for _, step := range doc.Steps {
		p.steps = append(p.steps, cmp.Or(track.Clean(text.Safe(step.Text)), fmt.Sprintf("Step %d", step.Number)))
	}
	if len(p.steps) == 0 {
		p.steps = []string{track.Clean("Carry out the plan: " + p.task)}
	}
	return p
}

// endingWith gives a context that ends with either of two.
func endingWith(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(other, cancel)
	return ctx, func() {
		unlink()
		cancel()
	}
}
