// Package planning runs the planning phases. The program holds the rules and the
// agents supply judgement.
//
// A command, a host tool or a finished job records events. After each, advance
// looks at the state alone and starts whatever work it calls for, so resuming is
// no different from going on. Then a Snapshot is published, and the journal signals.
//
// The Engine only composes owners, each of one phase or one thing. The lock of their
// job.Core guards them all. An owner's method needs that lock, unless it says that it
// takes it, and none waits under it for anything but the disk.
package planning

import (
	"context"
	"errors"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/decide"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Options say where and with what an engine works.
type Options struct {
	Store store.Store
	// Journal is the store's. With one that does not save, the engine only watches.
	Journal *journal.Journal
	Meter   *conversation.Meter
	Repo    *repo.Repo  // its added folders join the plan's
	Roles   agent.Roles // nil for no agent
	PassEnv []string
	Access  agent.Access
	// Headless means that nobody can be asked: questions become assumptions.
	Headless bool
	// ReviewFirst has a first plan that calls for a review get it before the user reads it, so that one
	// approval does. Any other text is reviewed once it is approved.
	ReviewFirst bool
}

// Engine plans in one open journal. It is safe for concurrent use.
type Engine struct {
	core    *core
	running bool // Start or Continue was called

	file    *planFile
	checker *checker
	reach   *reach
	crew    *crew
	lanes   *lanes
	lead    *lead
	talk    *talk

	groundwork  *groundwork
	interview   *interview
	exploration *exploration
	designs     *designs
	validation  *validation
}

func newEngine(o Options) *Engine {
	e := new(Engine)
	c := &core{Core: job.New(o.Journal, o.Meter, e.settle), journal: o.Journal, published: newPublisher(o.Journal)}
	e.core = c
	e.file = newPlanFile(c, o.Store)
	e.reach = newReach(c, o)
	e.checker = &checker{core: c, store: o.Store, file: e.file, reach: e.reach}
	e.crew = newCrew(c, e.file, e.reach, o)
	e.lanes = &lanes{core: c, crew: e.crew, reach: e.reach}
	e.lead = &lead{core: c, crew: e.crew, file: e.file, checker: e.checker}

	gate := &gate{core: c, file: e.file, stopAgents: e.stopAgents}
	findings := &findings{core: c, gate: gate, file: e.file, reach: e.reach}
	writing := &writing{core: c, gate: gate, lead: e.lead, file: e.file, reach: e.reach, checker: e.checker}
	e.talk = &talk{core: c, gate: gate, lead: e.lead, crew: e.crew, reach: e.reach, findings: findings}
	e.groundwork = &groundwork{core: c, crew: e.crew, lead: e.lead, file: e.file, reach: e.reach}
	e.exploration = &exploration{core: c, crew: e.crew, lanes: e.lanes, reach: e.reach, findings: findings}
	e.interview = &interview{core: c, gate: gate, lead: e.lead, crew: e.crew, exploration: e.exploration}
	e.designs = &designs{
		core: c, gate: gate, lead: e.lead, crew: e.crew, lanes: e.lanes, reach: e.reach,
		records: decide.NewStore(o.Store.Decisions()),
	}
	e.validation = &validation{core: c, gate: gate, lead: e.lead, crew: e.crew, lanes: e.lanes, reach: e.reach, file: e.file, checker: e.checker}

	e.lead.tools = func(quick bool) []agent.Tool {
		tools := []agent.Tool{writing.writeTool(), writing.editTool(), e.talk.replyTool(), e.talk.noChangeTool()}
		if quick {
			return tools
		}
		return append(tools, e.interview.askTool(), e.reach.gitTool(), findings.leadTool(),
			e.reach.fetchTool(state.Lead), e.interview.finishTool(), e.designs.chooseTool())
	}
	return e
}

// Open takes up the plan in the journal, if there is one, and starts no agent.
func Open(options Options) (*Engine, error) {
	e := newEngine(options)
	var watcher disk.Watcher
	err := e.core.Try(func() error {
		// Watching starts first, so that no save falls between the reading and the watch.
		watcher = e.file.watch()
		return e.load()
	})
	if err != nil {
		e.Close()
		return nil, err
	}
	e.core.Go(func() { e.file.onDisk.OnSave(watcher, func() { e.core.Update(e.reread) }) })
	if options.Headless {
		e.core.Go(e.checker.followRevisions)
	} else {
		e.core.Go(func() { e.checker.followCode(options.Repo) })
	}
	return e, nil
}

// Look reads where the plan in a store stands, unchecked. It writes nothing and starts nothing.
func Look(ctx context.Context, plans store.Store, r *repo.Repo) (Snapshot, error) {
	j, err := plans.Read(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer j.Close()
	e := newEngine(Options{Store: plans, Journal: j, Repo: r})
	if err := e.core.Try(e.load); err != nil {
		return Snapshot{}, err
	}
	return e.Snapshot(), nil
}

// Close stops the agents, and returns once their last costs are recorded. It may be called twice.
func (e *Engine) Close() {
	e.core.Close()
	e.lead.close()
	_ = e.core.journal.SetWorking(workName, false) // only the time is lost
}

// load reads the files for the first time. Nothing else wants the lock yet, so it may wait for a save.
func (e *Engine) load() error {
	e.core.explainReplay()
	e.recall()
	if err := e.file.awaitSave(); err != nil {
		return journal.Unreadable{Err: err}
	}
	if err := e.catchUp(); err != nil {
		return err
	}
	// Without a screen, running the command again is how the user asks for it.
	if errors.Is(e.file.problem, ErrPlanMissing) && e.crew.headless && !e.core.watching() {
		return e.file.putBack()
	}
	return nil
}

// reread takes in a save of plan.md, or what the process that is being watched has recorded.
func (e *Engine) reread() error {
	if !e.core.watching() {
		return e.file.sync()
	}
	if err := e.core.journal.Reread(); err != nil {
		return err
	}
	e.recall()
	e.checker.askAgain()
	return e.catchUp()
}

// recall takes plan.md and the baseline to be as they were last recorded.
func (e *Engine) recall() {
	e.file.recall()
	e.checker.recall()
}

// catchUp records what has happened to the files since the journal's last event.
func (e *Engine) catchUp() error {
	if err := e.file.sync(); err != nil {
		return err
	}
	return errors.Join(e.file.adopt(), e.reach.openFolders(), e.file.reopenIfUnticked())
}
