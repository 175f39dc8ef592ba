package progress

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// This file shows the proof and the caveats, and asks about a fix that weakens the verification.

// wantsTest reports whether the change is one that a test should notice, and none does.
func wantsTest(s execute.Snapshot) bool {
	proof := s.Verification.Proven()
	return s.Verified() && proof.Status == state.Unproved && !proof.Expected
}

// proofHint is the status line of finished work that needs a look, or "".
func (p *Pane) proofHint() string {
	s := p.now
	caveats, proof := s.Verification.AllCaveats(), s.Verification.Proven()
	words, _ := s.Verification.Brief(s.Stale != "")
	switch {
	case s.Committed:
	case s.Stale != "":
		return "Verified earlier, but " + text.Line(s.Stale)
	case s.Stage != execute.Finished:
	case len(caveats) > 0:
		return fmt.Sprintf("%s; %s; %s goes to %s", s.StepsDone(), words, keys.NextCaveat.Key(), caveats[0].Kind)
	case wantsTest(s) && p.job.Agent != nil:
		return s.StepsDone() + "; verified, but no test notices the change; " + keys.AskForTest.Key() + " asks for one"
	case proof.Status == state.NotRun && s.Verification.Proof != nil:
		return s.StepsDone() + "; verified, but not proved: " + text.Line(proof.Reason)
	}
	return ""
}

func (p *Pane) proofActions() []keys.Action {
	s := p.now
	prove := keys.Prove.Call(func() { p.report(p.run.Prove()) }).Unless(s.Busy(), busy).
		Unless(s.Next > 0, "a step is still open").Unless(len(s.Checks.Commands) == 0, "the plan names no command")
	prove.Quiet = !s.Verified() || s.Verification.Proof != nil
	return []keys.Action{
		p.caveatAction(),
		keys.AskForTest.Call(func() { p.report(p.run.Tell(execute.TestRequest)) }).Unless(s.Busy(), busy).
			Unless(!wantsTest(s), "this is for a change that is unproved").Unless(p.job.Agent == nil, "there is no agent"),
		prove,
	}
}

func (p *Pane) caveatAction() keys.Action {
	return keys.NextCaveat.Do(p.nextCaveat).Unless(len(p.now.Verification.AllCaveats()) == 0, "the verification has no caveat")
}

// CaveatsShown counts the times that a key has called the user to a caveat in the Changes pane.
func (p *Pane) CaveatsShown() int { return p.caveatsShown }

// nextCaveat goes to the lines of each caveat in turn. One that has none, or that has output, opens a dialog.
func (p *Pane) nextCaveat() tea.Cmd {
	all := p.now.Verification.AllCaveats()
	if len(all) == 0 {
		return nil
	}
	at := p.nextCaveatAt % len(all)
	caveat := all[at]
	p.nextCaveatAt = at + 1
	title := fmt.Sprintf("Caveat %d of %d, %s", at+1, len(all), caveat.Kind)
	hasLines := caveat.Path != "" && caveat.Kind != state.PlannedUntouched
	if !hasLines || caveat.Output != "" {
		next := p.caveatAction().As("next caveat").Unless(len(all) == 1, "this is the only caveat")
		body := strings.TrimSpace(text.Line(caveat.String()) + "\n\n" + strings.ReplaceAll(text.Safe(caveat.Output), "\t", "    "))
		p.host.Show(shell.Dialog{Title: title, Body: body, Actions: []keys.Action{next}})
	}
	if !hasLines {
		return nil
	}
	p.wantsChanges = true
	p.caveatsShown++
	return p.changes.ShowCaveat(title, caveat)
}

// caveatRows are for the dialog before a commit.
func (p *Pane) caveatRows(proposal execute.Proposal) string {
	const most = 4
	t := p.area.Theme
	var rows strings.Builder
	caveats := proposal.Caveats()
	if proof := proposal.DoubtfulProof(); proof != nil {
		rows.WriteString(t.Warn.Render("! "+text.Line(proof.Sentence())) + "\n")
	}
	for _, caveat := range caveats[:min(len(caveats), most)] {
		rows.WriteString(t.Warn.Render("! "+string(caveat.Kind)+": ") + text.Line(caveat.String()) + "\n")
	}
	if more := len(caveats) - most; more > 0 {
		rows.WriteString(t.Warn.Render("! and "+text.Count(more, "further caveat")) + "\n")
	}
	if rows.Len() > 0 {
		rows.WriteString("\n")
	}
	return rows.String()
}

func (p *Pane) weakeningRows(width int) []string {
	t, request := p.area.Theme, p.now.Request
	rows := widget.Wrap(t.Strong.Render("This fix changes what the verification checks. Let that stand?"), width)
	for _, caveat := range request.Weakenings {
		rows = append(rows, widget.Hang(t.Warn.Render("! "), text.Line(caveat.String()), width)...)
	}
	rows = append(rows, "")
	rows = append(rows, widget.Hang(t.Accent.Render(keys.PermitOnce.Key())+"  ", "keep it, as a caveat", width)...)
	rows = append(rows, widget.Hang(t.Accent.Render(keys.PermitRefuse.Key())+"  ", "take back what the fix did to these files", width)...)
	return append(append(rows, ""), diffRows(t, request.Change, width)...)
}

func (p *Pane) weakeningActions() []keys.Action {
	request := p.now.Request
	return []keys.Action{
		keys.PermitOnce.Call(func() { p.reply(request, execute.Reply{Allow: true}) }).As("keep it"),
		keys.PermitRefuse.Call(func() { p.reply(request, execute.Reply{}) }).As("take it back"),
	}
}
