package execute

import (
	"strings"
	"sync/atomic"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// status publishes the snapshot of a run, at the end of each change under the lock of the jobs. No reader takes that lock.
type status struct {
	plan      approvedPlan
	journal   *journal.Journal
	jobs      *job.Core
	requests  *job.Questions[*Request, Reply]
	now       moment // needs the lock of the jobs
	published atomic.Pointer[Snapshot]
}

func newStatus(plan approvedPlan, j *journal.Journal, meter *conversation.Meter) *status {
	s := &status{plan: plan, journal: j}
	s.jobs = job.New(j, meter, s.publishLocked)
	s.requests = job.NewQuestions(s.jobs, (*Request).knownReply)
	return s
}

// moment is what a snapshot shows that the journal does not hold.
type moment struct {
	activity   activity
	request    *Request
	halt       *job.Halt
	replanning bool
	until      int // the step after which to stop, or 0
	list       checklistView
	listHalt   *job.Halt // why list is out of date
	stale      staleness
	proving    string       // what a search is verifying
	judged     state.Judged // its marks so far
	reviewErr  error        // why the last review gave no result
}

// activity is the one thing that a run does at a time. The zero value is none.
type activity struct {
	busy, verifying bool
	doing           string
	step            int // at which the agent works, or 0
	limitedUntil    time.Time
}

func (s *status) publishLocked() {
	s.now.halt, s.now.request = s.jobs.Halt(), nil
	if waiting := s.requests.Waiting(); len(waiting) > 0 {
		s.now.request = waiting[0]
	}
	// Only the time is lost to a failure here, and the next record meets it too.
	_ = s.journal.SetWorking(state.Executor, s.now.activity.busy && s.now.request == nil)
	s.published.Store(new(s.now.snapshot(s.plan, s.journal.State())))
}

// change edits the moment with the lock held, and publishes it.
func (s *status) change(edit func(*moment)) { s.jobs.Do(func() { edit(&s.now) }) }

// publish shows what has been recorded.
func (s *status) publish() { s.change(func(*moment) {}) }

func (s *status) showCost(event agent.Event) {
	if _, spent := event.(agent.Spent); spent {
		s.publish()
	}
}

func (s *status) setDoing(doing string) { s.change(func(m *moment) { m.activity.doing = doing }) }

func (s *status) setVerifying(on bool) { s.change(func(m *moment) { m.activity.verifying = on }) }

// snapshot is the last that was published, which has no Feed.
func (s *status) snapshot() Snapshot { return *s.published.Load() }

// idle is the snapshot as if no activity were under way.
func (s *status) idle() (idle Snapshot) {
	s.jobs.Read(func() { idle = s.idleLocked() })
	return idle
}

func (s *status) idleLocked() Snapshot {
	now := s.now
	now.activity = activity{}
	return now.snapshot(s.plan, s.journal.State())
}

func (m moment) snapshot(plan approvedPlan, recorded state.State) Snapshot {
	x := recorded.Execution
	stale, inGit := m.stale.about(x.Verification)
	s := Snapshot{
		Doing: m.activity.doing, LimitedUntil: m.activity.limitedUntil,
		Until: m.until, Stopped: x.Stopped && m.list.next() > 0, CommitMessage: x.Message,
		Replanning: m.replanning, Request: m.request, Next: m.list.next(), Added: m.list.added,
		Checks: plan.doc.Verification, Before: x.Before, Verification: x.Verification, Stale: stale, InGit: inGit && !x.AllCommitted(),
		RoundsLeft: maxRounds - x.Rounds, Refusals: x.Refusals, Cost: recorded.Costs[state.Executor], Subscription: recorded.Subscription,
		Owed: owesFollowUp(x), Edition: x.Edition, Comments: x.Comments, Seen: x.Seen, Reviews: x.Reviews, ReviewFailure: m.reviewErr,
		Commits: x.Commits, Committed: x.AllCommitted(), CommitNote: x.CommitNote(), Unsure: x.UnsureFiles(),
	}
	switch {
	case m.activity.busy:
	case m.halt != nil && m.halt.Kind != job.Interrupted:
		s.Halt = m.halt
	default:
		s.Halt = m.listHalt
	}
	if m.activity.step == 0 {
		s.halfDone = x.HalfDone()
	}
	s.Evidence, s.Proving = x.Verification.Proven().Evidence, m.proving
	if x.Verification != nil && m.judged.Hunks != nil && m.judged.Tree == x.Verification.Tree {
		s.Evidence = m.judged.Hunks
	}
	if len(x.Undos) > 0 {
		s.Redo = x.Undos[len(x.Undos)-1].What
	}
	shown := func(step Step) Step {
		if step.Number == m.activity.step {
			step.State = Running
		}
		return step
	}
	for i, box := range m.list.boxes {
		s.Steps = append(s.Steps, shown(stepOf(x, i+1, plan.steps[i], box)))
	}
	for number := len(plan.steps) + 1; number <= x.Count(); number++ {
		s.Extras = append(s.Extras, shown(extraOf(x, number)))
	}
	s.Stage = stageOf(s, m.activity)
	return s
}

func stageOf(s Snapshot, now activity) Stage {
	switch {
	case now.verifying:
		return Verifying
	case now.busy:
		return Working
	case s.Next > 0 && s.Steps[s.Next-1].State == Blocked:
		return Stuck
	case s.Next > 0, s.Owed:
		return Ready
	case s.Verification == nil, s.Stale != "":
		return Due
	case s.Verification.Failed():
		return Failed
	}
	return Finished
}

func stateOf(box track.Item, work state.StepWork) State {
	switch {
	case box.Done:
		return Done
	case box.Skipped():
		return Skipped
	case work.Ended && !work.Done:
		return Blocked
	case work.Started && !work.Ended:
		return Interrupted
	}
	return Pending
}

func stepOf(x state.Execution, number int, words string, box track.Item) Step {
	work := x.Work[number]
	step := Step{
		Number: number, Text: words, State: stateOf(box, work), Files: x.FilesOf(number),
		Line: box.Line, ByHand: box.Done && !work.Done, Name: x.Name(number), Sandboxed: work.Sandboxed,
	}
	if work.Ended && work.Done == box.Done {
		step.Note = work.Note
	}
	return step
}

func extraOf(x state.Execution, number int) Step {
	const maxGist = 200
	extra, work := x.Extra(number), x.Work[number]
	step := stepOf(x, number, x.Name(number), track.Item{Done: work.Done})
	step.Kind = extra.Kind
	gist := extra.Text
	if len(extra.Commented) > 0 {
		var places []string
		for _, path := range extra.Commented {
			places = append(places, commentedPlace(path))
		}
		gist = "Comments on " + strings.Join(places, ", ")
	}
	if gist != "" {
		step.Text += ": " + text.Clip(text.Line(gist), maxGist)
	}
	if extra.Kind == state.FollowUp {
		step.Message = extra.Text
	}
	if !work.Started {
		step.State = Undone
	}
	return step
}
