package progress

import (
	"fmt"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// This file shows the proof and the caveats.

func (p *Pane) proofActions() []keys.Action {
	s := p.now
	prove := p.action(keys.Evidence, workspace.Execution.Prove).Unless(s.Busy() || s.Proving != "", busy).
		Unless(s.Next > 0, "a step is still open").Unless(len(s.Checks.Commands) == 0, "the plan names no command to run")
	prove.Quiet = !s.Passed() || s.Verification.Proof != nil || s.Proving != ""
	return []keys.Action{
		p.caveatAction(),
		p.action(keys.Add.As("add tests"), func(e workspace.Execution) error { return e.Tell(s.TestRequest()) }).Unless(s.Busy(), busy).
			Unless(len(s.Unnoticed()) == 0, "no hunk is known to be unnoticed").Unless(p.byHand(), "there is no agent"),
		prove,
	}
}

func (p *Pane) caveatAction() keys.Action {
	return keys.Warning.Do(p.nextCaveat).As("caveats").Unless(len(p.now.Verification.AllCaveats()) == 0, "the verification has no caveat")
}

// nextCaveat goes to the lines of each caveat in turn. One that has none, or that has output, opens a dialog.
func (p *Pane) nextCaveat() {
	all := p.now.Verification.AllCaveats()
	if len(all) == 0 {
		return
	}
	at := p.nextCaveatAt % len(all)
	caveat := all[at]
	p.nextCaveatAt = at + 1
	title := fmt.Sprintf("Caveat %d of %d, %s", at+1, len(all), caveat.Kind)
	hasLines := caveat.Path != "" && caveat.Kind != state.PlannedUntouched
	if !hasLines || caveat.Output != "" {
		next := p.caveatAction().As("next caveat").Unless(len(all) == 1, "this is the only caveat")
		body := strings.TrimSpace(text.Line(caveat.String()) + "\n\n" + strings.ReplaceAll(text.Safe(caveat.Output), "\t", "    "))
		p.host.Show(frame.Dialog{Title: title, Body: body, Actions: []keys.Action{next}})
	}
	if !hasLines {
		return
	}
	p.wantsChanges = true
	if p.OnCaveat != nil {
		p.OnCaveat()
	}
	p.changes.ShowCaveat(title, caveat)
}
