package progress

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/conversation"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// Countdown is the status while a usage limit is waited out.
func Countdown(until time.Time) shell.Status {
	left := int(max(time.Until(until), 0).Round(time.Second).Seconds())
	words := fmt.Sprintf("Usage limit: going on at %s, in %d:%02d:%02d; %s stops waiting",
		conversation.Clock(until), left/3600, left/60%60, left%60, keys.StopWaiting.Key())
	return shell.Status{Text: words, Busy: true}
}

// sandboxWords say where commands run.
func (p *Pane) sandboxWords() string {
	switch {
	case p.job.Sandbox.VerifiesInside():
		return "on, for commands and the verification"
	case p.job.Sandbox.On:
		return "on for commands; the verification runs outside"
	}
	return "off"
}

func (p *Pane) verifyOutsideAction() keys.Action {
	action := keys.StepVerifyOutside.Call(p.askToVerifyOutside).Unless(p.now.Busy(), busy).
		Unless(!p.job.Sandbox.VerifiesInside(), "the verification does not run in a sandbox").
		Unless(len(p.now.Checks.Commands) == 0, "the plan names no command")
	action.Quiet = p.now.Verification.Obstacle() == ""
	return action
}

func (p *Pane) askToVerifyOutside() {
	body := "It runs the code as the agent left it, with all your files and your network.\n\n"
	for _, command := range p.now.Checks.Commands {
		body += p.area.Theme.Code.Render(text.Line(command)) + "\n"
	}
	body += "\nThis is for one run of it. A row in the bundle sets it for good."
	p.host.Confirm("Verify outside the sandbox?", body, "run it outside", func() tea.Cmd {
		p.report(p.run.VerifyOutside())
		return nil
	})
}
