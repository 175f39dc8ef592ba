package progress

import (
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
)

// sandboxWords say where commands run.
func (p *Pane) sandboxWords() string {
	switch {
	case p.now.Sandbox.VerifiesInside():
		return "on, for commands and the verification"
	case p.now.Sandbox.On:
		return "on for commands; the verification runs outside"
	}
	return "off"
}

func (p *Pane) verifyOutsideAction() keys.Action {
	action := keys.StepVerifyOutside.Do(p.askToVerifyOutside).Unless(p.now.Busy(), busy).
		Unless(!p.now.Sandbox.VerifiesInside(), "the verification does not run in a sandbox").
		Unless(len(p.now.Checks.Commands) == 0, "the plan names no command")
	action.Quiet = p.now.Verification.Obstacle() == ""
	return action
}

func (p *Pane) askToVerifyOutside() {
	body := "It runs the code as the agent left it, with all your files and your network.\n\n"
	for _, command := range p.now.Checks.Commands {
		body += p.Area.Theme.Code.Render(text.Line(command)) + "\n"
	}
	body += "\nThis is for one run of it. A row in the bundle sets it for good."
	p.host.Confirm("Verify outside the sandbox?", body, "run it outside", func() {
		p.command(workspace.Execution.VerifyOutside)
	})
}
