package planning_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// status spells the phase of a snapshot, and whichever of its signs hold.
func status(s planning.Snapshot) string {
	words := []string{s.Phase().String()}
	for _, sign := range []struct {
		word  string
		holds bool
	}{
		{"idle", s.Idle},
		{"working", s.Working()},
		{"winding-down", s.WindingDown},
		{"asking", s.Asking() != nil},
		{"leave", s.Leave != nil},
		{"answering", s.Answering},
		{"interrupted", s.Halt.Is(job.Interrupted)},
		{"missing", errors.Is(s.Problem, planning.ErrPlanMissing)},
		{"outline", s.Outline},
		{"watching", s.Watching},
		{"findings", s.Checked && len(s.Report.Findings) > 0},
	} {
		if sign.holds {
			words = append(words, sign.word)
		}
	}
	return strings.Join(words, " ")
}

// watch replaces the engine with one that has no lease.
func (r *rig) watch() {
	r.t.Helper()
	r.Close()
	var err error
	r.options.Journal, err = r.options.Store.Read(r.t.Context())
	must(r.t, err)
	r.Engine, err = planning.Open(r.options)
	must(r.t, err)
}

func TestStatuses(t *testing.T) {
	const unwritten, unapproved = "not written yet", "the plan is not approved"
	written := func(r *rig) {
		r.brief("simple")
		r.present(soundPlan)
		r.rests(state.Validate)
	}
	bounced := func(r *rig) {
		r.brief("simple")
		r.refused(r.lead, "write_plan", final(variant("wrap `api/ghost.go:3`")), "api/ghost.go")
		r.until("the check", func(s planning.Snapshot) bool { return s.Checked })
	}
	// Each begins in the lead's first turn. Approval and handoff are words of their refusals, or "".
	for name, c := range map[string]struct {
		reach                     func(*rig)
		status, approval, handoff string
	}{
		"the lead works": {func(*rig) {}, "interview working", unwritten, unapproved},
		"a question waits": {
			func(r *rig) { inBackground(r.lead, "ask_user", question) },
			"interview idle asking", unwritten, unapproved,
		},
		"a page is wanted": {
			func(r *rig) { inBackground(r.lead, "fetch", args{"url": "https://example.com/"}) },
			"interview idle leave", unwritten, unapproved,
		},
		"interrupted":    {func(r *rig) { must(r.t, r.Interrupt()) }, "interview idle interrupted", unwritten, unapproved},
		"explorers work": {func(r *rig) { r.brief("medium", "Trace it") }, "explore working", unwritten, unapproved},
		"no change is needed": {func(r *rig) {
			r.call(r.lead, "no_change_needed", args{"evidence": "See `api/util.go:9`."})
			r.lead.End()
		}, "validate idle", "no change is needed", "nothing to execute"},
		"the lead repairs, and has the findings first": {bounced, "plan working", unwritten, unapproved},
		"the lead gives up, and the user has them": {func(r *rig) {
			bounced(r)
			r.lead.End()
			r.sent("Reminder").End()
		}, "validate idle findings", "", unapproved},
		"the plan is before the user": {written, "validate idle", "", unapproved},
		"the lead reads a message": {func(r *rig) {
			written(r)
			must(r.t, r.Tell("Why?"))
		}, "validate working answering", "reading your message", unapproved},
		"the lead changes the plan": {func(r *rig) {
			written(r)
			must(r.t, r.RequestChange("Shorter."))
		}, "plan working", "changing the plan", unapproved},
		"the reviewer works": {func(r *rig) {
			written(r)
			must(r.t, r.approve(false))
		}, "validate working", "", "review has not cleared it"},
		"the reviewer's process lingers": {func(r *rig) {
			written(r)
			must(r.t, r.approve(false))
			r.call(r.sent("# The plan to review"), "report_verdict", args{"verdict": "PASS"})
		}, "bundle winding-down", "approved already", ""},
		"edited since its approval": {func(r *rig) {
			written(r)
			must(r.t, r.approve(true))
			r.save(variant("wrap it twice"))
		}, "validate idle", "", "has changed since it was approved"},
		"plan.md is gone": {func(r *rig) {
			written(r)
			must(r.t, os.Remove(r.path("plan.md")))
		}, "validate idle missing", "plan.md is missing", "plan.md is missing"},
		"watched": {func(r *rig) {
			written(r)
			r.watch()
		}, "validate idle watching", "", "only watching"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.begin()
			c.reach(r)
			s := r.until(c.status, func(s planning.Snapshot) bool { return status(s) == c.status })
			refusedWith(t, s.Unapprovable(), c.approval)
			_, err := r.Handoff()
			refusedWith(t, err, c.handoff)
		})
	}
}

// refusedWith wants an error with the words, or none if they are "".
func refusedWith(t *testing.T, err error, words string) {
	t.Helper()
	if words == "" {
		must(t, err)
		return
	}
	fails(t, err, words)
}

func TestASnapshotWaitsForNoRecordAndShowsNoHalfOfAChange(t *testing.T) {
	r := planned(t)
	stuck, release := make(chan struct{}), make(chan struct{})
	// This holds the engine's lock and the journal's, as a slow fsync does.
	r.options.Journal.OnRecord(sync.OnceFunc(func() {
		close(stuck)
		<-release
	}))
	before := r.Snapshot()
	edited := make(chan error)
	go func() { edited <- r.Edit(before.Current().Number, []text.Edit{{New: "Mine.\n"}}) }()
	<-stuck
	during := r.Snapshot()
	revision, err := r.ReadRevision(during.Current().Number)
	close(release)
	must(t, errors.Join(err, <-edited))

	same(t, "the text meanwhile", during.Text, soundPlan)
	same(t, "the revision meanwhile", revision, soundPlan)
	same(t, "the hash meanwhile", during.Current().Hash, text.Hash(soundPlan))
	same(t, "the hash afterwards", r.Snapshot().Current().Hash, text.Hash("Mine.\n"+soundPlan))
}

func TestASnapshotHasWhatOthersRecordAndThenNeverChanges(t *testing.T) {
	r := newRig(t)
	r.begin()
	say := func(delta, all string) planning.Snapshot {
		r.lead.Emit(agent.Text{Delta: delta})
		return r.until(all, func(s planning.Snapshot) bool { return strings.Contains(fmt.Sprint(s.Activity), all) })
	}
	early := say("One", "One")
	say(", two", "One, two")
	must(t, r.options.Journal.Record(state.Spent{Lane: state.Discovery, USD: 2}))
	same(t, "the cost now", r.Snapshot().Usage().USD, 2)
	same(t, "the early cost", early.Usage().USD, 0)
	same(t, "the early words", early.Activity[state.Lead][0].Text, "One")
}
