package planning_test

import (
	"fmt"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/planning"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
)

var (
	question = args{"questions": []args{{"question": "Limit by what?"}}}
	byKey    = []ask.Answer{{Text: "by key"}}
)

// inBackground calls a tool that waits for the user, and gives its result or error.
func inBackground(s *fakeSession, tool string, arguments args) <-chan string {
	done := make(chan string, 1)
	go func() { done <- fmt.Sprint(s.use(tool, arguments)) }()
	return done
}

func asking(s planning.Snapshot) bool { return s.Asking() != nil && s.Idle }

func TestAQuestionOutlivesItsProcess(t *testing.T) {
	r := newRig(t)
	r.begin()
	cutOff := inBackground(r.lead, "ask_user", question)
	r.until("the question", asking)
	must(t, r.SaveDraft("answer", "by k"))
	r.resume()
	<-cutOff
	r.until("the question again", asking)
	same(t, "draft", r.Draft("answer"), "by k")
	same(t, "agents started before the answer", len(r.agent.started()), 1)

	must(t, r.Answer(byKey))
	lead := r.sent("Phase: interview", "Q: Limit by what?\nA: by key")
	same(t, "conversation", lead.spec.Resume, r.lead.id)
	fails(t, r.Answer(byKey), "no longer wait")
}

func TestMessagesReachTheLeadInMidTurnAndAfterAnAnswer(t *testing.T) {
	r := newRig(t)
	r.begin()
	must(t, r.Tell("mind the admin routes"))
	r.sent("mind the admin routes")
	answer := inBackground(r.lead, "ask_user", question)
	r.until("the question", asking)
	must(t, r.Tell("and the health check"))
	must(t, r.Answer(byKey))
	holds(t, <-answer, "A: by key")
	r.sent("and the health check")
	fails(t, r.Tell(" \n"), "empty")
}

func TestAnInterruptedMessageIsRepeated(t *testing.T) {
	r := planned(t)
	fails(t, r.Interrupt(), "no agent is at work")
	must(t, r.Tell("why the router?"))
	r.sent("why the router?")
	must(t, r.Interrupt())
	r.halts(planning.Interrupted, "you interrupted")
	must(t, r.Retry())
	r.sent("why the router?").finish(agent.TurnEnded{Text: "It is the one mux."})
	same(t, "reply", r.rests(state.Validate).Reply, "It is the one mux.")
}

func TestATurnThatTheEngineMissedCountsAsWork(t *testing.T) {
	r := planned(t)
	must(t, r.lead.Send("a message that crossed the last turn's end"))
	r.lead.emit(agent.Text{Delta: "Looking."})
	r.until("the lead at work", planning.Snapshot.Working)
	r.lead.end()
	r.rests(state.Validate)
}

func TestALeadThatWillNotCloseIsRemindedOnce(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.lead.end()
	r.sent("Reminder", "finish_interview").finish(agent.TurnEnded{Text: "What next?"})
	same(t, "reply", r.halts(planning.Stalled, "finish_interview").Reply, "What next?")
	must(t, r.Tell("close the interview"))
	r.sent("close the interview", "Phase: interview")
}

func TestFailuresHaltAndLoseNothing(t *testing.T) {
	r := newRig(t)
	r.agent.refuse(&agent.Failure{Cause: agent.LoggedOut, Message: "not logged in"})
	r.enter(planning.Opening{Task: &planning.Task{Text: task}})
	r.halts(planning.LoggedOut, "not logged in")
	r.agent.refuse(nil)
	must(t, r.Retry())
	must(t, r.Tell("keep it small"))
	r.sent("keep it small").finish(agent.TurnEnded{Failure: &agent.Failure{Cause: agent.RateLimited, Message: "until noon"}})
	r.halts(planning.Limited, "until noon")
	must(t, r.Retry())
	r.sent("keep it small", "# New messages").Stop()
	r.halts(planning.Faulted, "exited")
	must(t, r.GoAlone())
	same(t, "outline", r.rests(state.Validate).Outline, true)
}

func TestTheOrderOfThePhasesIsHeld(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.refused(r.lead, "write_plan", final(soundPlan), "too early", "finish_interview")
	r.refused(r.lead, "finish_interview", args{"summary": "x", "size": "huge", "kind": "bug"}, `size is "huge"`)
	r.refused(r.lead, "choose_approach", args{"scores": []args{}, "chosen": "a", "why": "b"}, "no choice to make")
	r.call(r.lead, "finish_interview", args{"summary": "x", "size": "medium", "kind": "bug"})
	r.refused(r.lead, "write_plan", final(soundPlan), "explore phase is not over")
	fails(t, r.approve(true), "not written yet")
	fails(t, r.BeginExecution(), "not approved")
	same(t, "explorers that a medium task gets unasked", len(r.Snapshot().Explorers), 1)
}

func TestTheLeadCannotOverwriteAHandEdit(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("simple")
	r.save("# Mine\r\nUse a token bucket.\r\n")
	r.refused(r.lead, "write_plan", final(soundPlan), "Nothing was written", "Use a token bucket.")
	same(t, "plan.md", r.read("plan.md"), "# Mine\r\nUse a token bucket.\r\n")
	r.present(soundPlan)
	same(t, "plan.md", r.read("plan.md"), strings.ReplaceAll(soundPlan, "\n", "\r\n"))
	kept, err := r.ReadRevision(r.Snapshot().Current().Number - 1)
	must(t, err)
	holds(t, kept, "token bucket")
}

func TestAfterThreeBouncesTheUserSeesWhatRemains(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("simple")
	phantom := final(strings.ReplaceAll(soundPlan, "api/util.go", "api/ghost.go"))
	for range state.MaxRounds {
		r.refused(r.lead, "write_plan", phantom, "sent the plan back", "api/ghost.go")
		s := r.until("the check", func(s planning.Snapshot) bool { return s.Checked })
		same(t, "findings shown during the repair", len(s.Report.Findings), 0)
	}
	holds(t, r.call(r.lead, "write_plan", phantom), "They also see", "api/ghost.go")
	r.lead.end()
	holds(t, r.rests(state.Validate).Report.ForAgent(), "api/ghost.go")
}

func TestOnlyTheUserWaivesAFinding(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.brief("simple")
	waived := strings.Replace(soundPlan, "## Changes\n", "## Changes\n- Modelled on `api/ghost.go:3` <!-- on another branch -->\n", 1)
	r.refused(r.lead, "write_plan", final(waived), "api/ghost.go")
	r.refused(r.lead, "write_plan", final(waived), "api/ghost.go")

	s := r.Snapshot()
	must(t, r.Edit(s.Current().Number, []text.Edit{{Start: len(s.Text), End: len(s.Text), New: "\n"}}))
	r.refused(r.lead, "write_plan", final(waived), "the user has edited")
	holds(t, r.call(r.lead, "write_plan", final(waived)), "before the user")
}

func TestEachURLNeedsAYes(t *testing.T) {
	r := newRig(t)
	r.begin()
	page := args{"url": "https://example.com/limits"}
	result := inBackground(r.lead, "fetch", page)
	shown := *r.until("the request", func(s planning.Snapshot) bool { return s.Fetch != nil && s.Idle }).Fetch
	fails(t, r.AnswerFetch(planning.FetchRequest{Lane: shown.Lane, URL: "https://example.com/other"}, true), "no longer waits")
	must(t, r.AnswerFetch(shown, false))
	holds(t, <-result, "the user refused")

	r.options.Headless = true
	r.resume()
	r.refused(r.sent("Phase: interview"), "fetch", page, "nobody is here")
}

func TestTheBudgetHoldsAcrossResumes(t *testing.T) {
	r := newRig(t)
	r.options.Budget = 1
	r.begin()
	r.lead.emit(agent.Spent{USD: 1.25})
	r.lead.end()
	r.halts(planning.OverBudget, "$1.25 spent")
	r.resume()
	r.halts(planning.OverBudget, "$1.25 spent")
	same(t, "agents started", len(r.agent.started()), 1)
	must(t, r.Retry())
	lead := r.sent("Phase: interview")
	lead.emit(agent.Spent{USD: 0.5})
	lead.end()
	r.sent("Reminder")
	same(t, "cost", r.Snapshot().Cost(), 1.75)
}

func TestAFloodOfWordsIsNotKept(t *testing.T) {
	r := newRig(t)
	r.begin()
	journal := r.read("state/journal.jsonl")
	for range 2000 {
		r.lead.emit(agent.Text{Delta: strings.Repeat("word ", 1000)})
	}
	r.lead.emit(agent.ToolStarted{Call: agent.Call{Tool: "Last"}})
	entries := r.until("the last call", func(s planning.Snapshot) bool {
		entries := s.Activity[state.Lead]
		return len(entries) > 0 && entries[len(entries)-1].Tool == "Last"
	}).Activity[state.Lead]
	if len(entries) > 200 || len(entries[0].Text) > 4096 || r.read("state/journal.jsonl") != journal {
		t.Errorf("%d entries of %d bytes are kept, or the journal grew", len(entries), len(entries[0].Text))
	}
}

const quickPlan = "## Plan: Rate limit\n\n### Goal\nLimit each address.\n\n### Files to Modify\n1. `main.go:10` - wrap the router\n\n" +
	"### Approach\n1. Wrap the router in `main.go`\n\n### Risks\n- Counts are per process\n\n### Questions\n- Limit by what?\n\n" +
	"### Estimate\nSize: small. Risk: low, because one file changes.\n\n### Verification\n`go test ./...`\n"

func TestAQuickPlanAsksAndThenBecomesAFullRun(t *testing.T) {
	r := newRig(t)
	r.enter(planning.Opening{Task: &planning.Task{Text: task, Quick: true}})
	r.lead = r.sent("Phase: plan")
	r.present(quickPlan)
	r.until("its question", asking)
	fails(t, r.approve(false), "open questions")
	must(t, r.Answer(byKey))
	r.sent("Phase: revise", "A: by key")
	r.present(quickPlan)
	same(t, "the question is asked again", r.rests(state.Validate).Asking() != nil, false)

	must(t, r.Deepen())
	lead := r.sent("Phase: interview", "A: by key", "Wrap the router")
	same(t, "conversation", lead.spec.Resume, "")
	r.call(lead, "finish_interview", args{"summary": "x", "size": "simple", "kind": "feature"})
}
