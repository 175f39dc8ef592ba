package e2e

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

// What the workbench says at the moments when it waits for the user.
const (
	askedForAnswers  = "The lead has 3 questions for you"
	askedToExplore   = "starts these explorers"
	askedForApproval = "Execute this plan, or change it?"
	askedToConfirm   = "Choose what the agent gets"
	askedToStart     = "Approved, and not started"
	askedToContinue  = "Continue a plan, or start fresh?"
	askedToFinish    = "This outline was made without a model"
)

// shopRun is the demo's sample and script, without the pauses.
type shopRun struct {
	*project
	api  *agenttest.API
	user agenttest.Setup

	mu    sync.Mutex
	holds map[string]*heldAnswer // by the words that the model is about to say
}

// heldAnswer keeps the model from giving one answer, once.
type heldAnswer struct{ reached, released chan struct{} }

// newShopRun puts the rules given before the script.
func newShopRun(t *testing.T, rules ...agenttest.Rule) *shopRun {
	t.Parallel()
	s := &shopRun{project: newProject(t, shop.Files()), api: agenttest.NewAPI(t, rules...), holds: map[string]*heldAnswer{}}
	s.user = agenttest.Claude(t, s.api)
	s.env = s.user.Env
	s.api.Add(s.holding(shop.Model{Dir: s.dir}.Rule()))
	return s
}

// holding has a script heed holdAt.
func (s *shopRun) holding(script agenttest.Rule) agenttest.Rule {
	play := script.Answer
	script.Answer = func(request agenttest.Request) agenttest.Rule { return s.withHold(play(request)) }
	return script
}

func (s *shopRun) withHold(answer agenttest.Rule) agenttest.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	for words, held := range s.holds {
		if strings.Contains(answer.Text, words) {
			delete(s.holds, words)
			close(held.reached)
			answer.Hold = held.released
			break
		}
	}
	return answer
}

// holdAt stops the model just before it next says words.
func (s *shopRun) holdAt(words string) *heldAnswer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds[words] = &heldAnswer{reached: make(chan struct{}), released: make(chan struct{})}
	return s.holds[words]
}

func (h *heldAnswer) release() { close(h.released) }

func (h *heldAnswer) await(term *termtest.Terminal) {
	term.WaitUntil("the model comes to the answer that is held", func() bool {
		select {
		case <-h.reached:
			return true
		default:
			return false
		}
	})
}

// timesSent counts the requests that end with text.
func (s *shopRun) timesSent(text string) (n int) {
	for _, request := range s.api.Requests() {
		if strings.Contains(request.Tail, text) {
			n++
		}
	}
	return n
}

// relaunch starts the program again, and continues the plan that it offers with the next action given.
func (p *project) relaunch(next string) *termtest.Terminal {
	p.t.Helper()
	term := p.start()
	term.WaitFor(askedToContinue, "next: "+next)
	term.Press("enter")
	return term
}

func (p *project) planText() string { return p.read(".ultraplan/plan.md") }

// archivedPlans are the texts of the plans in the archive.
func (p *project) archivedPlans() (plans []string) {
	p.t.Helper()
	folders, err := filepath.Glob(p.path(".ultraplan/archive/[^.]*"))
	must(p.t, err)
	for _, folder := range folders {
		plans = append(plans, p.read(".ultraplan/archive/"+filepath.Base(folder)+"/plan.md"))
	}
	return plans
}

// wantUntouched checks that git sees no change outside .ultraplan/.
func (p *project) wantUntouched() {
	p.t.Helper()
	if changed := p.git("status", "--porcelain", "--", ".", ":!.ultraplan"); changed != "" {
		p.t.Errorf("planning changed the repository:\n%s", changed)
	}
}

// answerUpToTheLimit answers the two questions of choice, and stops in the open one.
func answerUpToTheLimit(term *termtest.Terminal) {
	term.WaitFor(askedForAnswers, "An IP address")
	term.Press("enter")
	term.WaitFor("[ ] A Retry-After header")
	term.Press("space", "down", "space", "enter")
	term.WaitFor("How many requests")
}

func sendAnswers(term *termtest.Terminal) {
	term.Press("enter")
	term.WaitFor("Send these answers?")
	term.Press("enter")
}

func answerTheInterview(term *termtest.Terminal) {
	answerUpToTheLimit(term)
	term.Type("about forty")
	sendAnswers(term)
}

// approveOnScreen approves, and goes to the Bundle tab without confirming.
func approveOnScreen(term *termtest.Terminal) {
	term.Press("a")
	term.WaitFor("Approve revision")
	term.Press("4")
}

// confirmAndStart goes from a plan that was approved earlier to the first step.
func confirmAndStart(term *termtest.Terminal) {
	term.WaitFor(askedToStart)
	term.Press("a")
	term.WaitFor("Approve revision", "limit.go")
	term.Press("y")
}

// quitWorkbench agrees to stop an agent, since its last words show before its turn has ended.
func quitWorkbench(t testing.TB, term *termtest.Terminal) {
	t.Helper()
	if code := quit(term); code != 0 || term.AltScreen() {
		t.Errorf("exit code %d; on the alternate screen: %v\n%s", code, term.AltScreen(), term.Screen())
	}
}

// quit leaves a screen, whether or not an agent is still at work, and gives the exit code.
func quit(term *termtest.Terminal) int {
	term.Press("q")
	asks := func() bool { return strings.Contains(term.Screen(), "An agent is at work, and will be stopped") }
	term.WaitUntil("it quits or asks", func() bool { return !term.AltScreen() || asks() })
	if term.AltScreen() && asks() {
		term.Press("y")
	}
	return term.Wait()
}
