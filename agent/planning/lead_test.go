package planning_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fake"
	"ultraplan/agent/job"
	"ultraplan/agent/planning"
	"ultraplan/plan/ask"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

var (
	question = args{"questions": []args{{"question": "Limit by what?"}}}
	byKey    = []ask.Answer{{Text: "by key"}}
)

// inBackground calls a tool that waits for the user, and gives its result or error.
func inBackground(s *fake.Session, tool string, arguments args) <-chan string {
	done := make(chan string, 1)
	go func() { done <- fmt.Sprint(use(s, tool, arguments)) }()
	return done
}

func asking(s planning.Snapshot) bool { return s.Asking() != nil && s.Idle }

func TestAQuestionOutlivesItsProcess(t *testing.T) {
	r := newRig(t)
	r.begin()
	cutOff := inBackground(r.lead, "ask_user", question)
	r.until("the question", asking)
	must(t, r.options.Store.Draft("answer").Save("by k"))
	r.resume()
	<-cutOff
	r.until("the question again", asking)
	same(t, "draft", r.options.Store.Draft("answer").Text(), "by k")
	same(t, "agents started before the answer", len(r.agent.Started()), 1)

	must(t, r.Answer(byKey))
	lead := r.sent("Phase: interview", "Q: Limit by what?\nA: by key")
	same(t, "conversation", lead.Spec.Resume, r.lead.ID())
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
	r.halts(job.Interrupted, "you interrupted")
	must(t, r.Retry())
	r.sent("why the router?").Finish(agent.TurnEnded{Text: "It is the one mux."})
	same(t, "reply", r.rests(state.Validate).Reply, "It is the one mux.")
}

func TestAConversationThatIsRefusedForGoodIsReplaced(t *testing.T) {
	r := planned(t)
	r.resume()
	must(t, r.Tell("why the router?"))
	refused := r.sent("why the router?")
	same(t, "the conversation that is resumed", refused.Spec.Resume, "conversation-0")
	rejected := agent.TurnEnded{Failure: &agent.Failure{Cause: agent.Rejected, Message: "too long"}}
	refused.Finish(rejected)
	r.sent("why the router?").Finish(rejected)
	fresh := r.sent("why the router?", "# The task", "wrap the mux")
	same(t, "the conversation that is resumed next", fresh.Spec.Resume, "")
	fresh.End()
	same(t, "the recorded conversation", r.rests(state.Validate).Conversation, fresh.ID())
}

func TestALeadThatGoesInCirclesIsPausedAndNotResumed(t *testing.T) {
	r := newRig(t)
	r.begin()
	for range 11 {
		r.lead.Emit(agent.ToolStarted{Call: agent.Call{Tool: "Read", Path: "main.go"}})
	}
	r.halts(job.NoProgress, "the same calls")
	must(t, r.Retry())
	same(t, "the conversation that is resumed", r.sent("Phase: interview").Spec.Resume, "")
}

func TestALeadThatWillNotCloseIsRemindedOnce(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.lead.End()
	r.sent("Reminder", "finish_interview").Finish(agent.TurnEnded{Text: "What next?"})
	same(t, "reply", r.halts(job.Stalled, "finish_interview").Reply, "What next?")
	must(t, r.Tell("close the interview"))
	r.sent("close the interview", "Phase: interview")
}

func TestFailuresHaltAndLoseNothing(t *testing.T) {
	r := newRig(t)
	r.agent.Refuse(&agent.Failure{Cause: agent.LoggedOut, Message: "not logged in"})
	r.start(planning.Task{Text: task})
	r.halts(job.LoggedOut, "not logged in")
	r.agent.Refuse(nil)
	must(t, r.Retry())
	must(t, r.Tell("keep it small"))
	r.sent("keep it small").Finish(agent.TurnEnded{Failure: &agent.Failure{Cause: agent.RateLimited, Message: "until noon", ResetAt: time.Now().Add(time.Hour)}})
	r.halts(job.Limited, "until noon")
	must(t, r.Retry())
	r.sent("keep it small", "# New messages").Stop()
	r.sent("keep it small", "# The task").Stop()
	r.sent("keep it small", "# The task").Stop()
	r.halts(job.Faulted, "ended in the middle of its turn")
	must(t, r.GoAlone())
	same(t, "outline", r.rests(state.Validate).Outline, true)
}

func TestTheOrderOfThePhasesIsHeld(t *testing.T) {
	r := newRig(t)
	r.begin()
	r.refused(r.lead, "write_plan", final(soundPlan), "too early", "finish_interview")
	r.refused(r.lead, "finish_interview", args{"summary": "x", "size": "huge", "kind": "bug"}, `size is "huge"`)
	r.refused(r.lead, "choose_approach", args{"scores": []args{}, "chosen": "a", "why": "b"}, "no choice to make")
	r.call(r.lead, "finish_interview", args{"summary": "x", "size": "complex", "kind": "bug"})
	r.refused(r.lead, "write_plan", final(soundPlan), "explore phase is not over")
	fails(t, r.approve(true), "not written yet")
	fails(t, r.BeginExecution(), "not approved")
	same(t, "explorers that a complex task gets unasked", len(r.Snapshot().Explorers), 2)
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
	r.lead.End()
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
	shown := *r.until("the request", func(s planning.Snapshot) bool { return s.Leave != nil && s.Idle }).Leave
	fails(t, r.GiveLeave(planning.Leave{Lane: shown.Lane, URL: "https://example.com/other"}, true), "no longer waits")
	must(t, r.GiveLeave(shown, false))
	holds(t, <-result, "the user refused")

	r.options.Headless = true
	r.resume()
	r.refused(r.sent("Phase: interview"), "fetch", page, "nobody is here")
}

func TestTheBudgetHoldsAcrossResumes(t *testing.T) {
	r := newRig(t)
	r.budget.USD = 1
	r.begin()
	r.lead.Emit(agent.Spent{USD: 1.25})
	r.lead.End()
	r.halts(job.OverBudget, "$1.25 spent")
	r.resume()
	r.halts(job.OverBudget, "$1.25 spent")
	same(t, "agents started", len(r.agent.Started()), 1)
	must(t, r.Retry())
	lead := r.sent("Phase: interview")
	lead.Emit(agent.Spent{USD: 0.5})
	lead.End()
	r.sent("Reminder")
	same(t, "cost", r.Snapshot().Usage().USD, 1.75)
}

func TestAFloodOfWordsIsNotKept(t *testing.T) {
	r := newRig(t)
	r.begin()
	journal := r.read("state/journal.jsonl")
	for range 2000 {
		r.lead.Emit(agent.Text{Delta: strings.Repeat("word ", 1000)})
	}
	r.lead.Emit(agent.ToolStarted{Call: agent.Call{Tool: "Last"}})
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
	r.start(planning.Task{Text: task, Quick: true})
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
	same(t, "conversation", lead.Spec.Resume, "")
	r.call(lead, "finish_interview", args{"summary": "x", "size": "simple", "kind": "feature"})
}
