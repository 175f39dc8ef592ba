package tui

import (
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// This file has the part of the approval dialog about the bundle, and the dialog's answers.

// grants is what the bundle of one text would grant.
type grants struct {
	plan    string // the text's hash
	ready   bool
	preview bundle.Preview
	err     error
	// overlaps say which plans in other worktrees change the same files.
	overlaps []string
	// wider is the project's test command, if the plan runs less, and widen the edit that adds it.
	wider string
	widen text.Edit
}

// previewOf is slow, and may be called from any goroutine.
func (a *approver) previewOf(now workspace.Snapshot, board *workspace.Board) *grants {
	preview, err := a.workspace.Preview(now)
	overlaps := board.Overlaps(a.ctx, a.workspace.Options().Repo.Root, plan.Parse(now.Text).Changes)
	g := &grants{plan: now.Current().Hash, ready: true, preview: preview, err: err, overlaps: overlaps}
	g.wider, g.widen = a.workspace.WiderCommand(now.Text)
	return g
}

// prepare works the preview out while the user reads the plan, so that the dialog opens whole.
func (a *approver) prepare() {
	now := a.now
	if now.Watching || !now.Checked || now.Unapprovable() != nil {
		a.grants = nil
		return
	}
	if a.grants.isOf(now) {
		return
	}
	pending := &grants{plan: now.Current().Hash}
	a.grants = pending
	board := a.board()
	frame.Go(a.host, func() (*grants, error) { return a.previewOf(now, board), nil }, func(made *grants, _ error) { *pending = *made })
}

// grantsReady reports whether the preview is that of the text on the screen.
func (a *approver) grantsReady() bool { return a.grants.isOf(a.now) && a.grants.ready }

func (g *grants) isOf(now workspace.Snapshot) bool {
	return g != nil && g.plan == now.Current().Hash
}

// grants sums up a bundle. Nothing that it allows is left out, but for what the sandbox makes needless.
func (p *page) grants(g *grants) {
	t, preview := p.theme, g.preview
	if g.wider != "" {
		p.item(t.Warn.Render("  ? "), plain, "The project's own "+g.wider+" runs more tests; "+keys.MakeCommand.Key()+" adds it.")
	}
	for _, overlap := range g.overlaps {
		p.item(t.Warn.Render("! "), plain, "The plan "+overlap+".")
	}
	p.gap()
	if g.err != nil {
		p.item(t.Bad.Render("✗ "), plain, "The bundle cannot be made: "+g.err.Error())
		return
	}
	row := func(label string, values ...string) {
		if len(values) > 0 {
			p.add(widget.Hang(t.Muted.Render(widget.Fit(label, 9)), text.Line(strings.Join(values, ", ")), p.width)...)
		}
	}
	confined := "in a sandbox: no network, no home, no secret files, .git read-only"
	if len(preview.Reaches)+len(preview.Always) > 0 {
		confined += ", but for what is listed below"
	}
	switch {
	case preview.Sandbox.Grants():
		row("Grants", "any command or edit in the work tree, "+confined)
	case preview.Sandbox.On:
		row("Grants", "what is listed, and asks for the rest. Commands run "+confined)
	default:
		row("Grants", "what is listed, and asks for the rest, so prompts may come. No sandbox: these commands and the verification can do whatever their code does")
	}
	if !preview.Sandbox.Grants() {
		row("Edits", preview.Edits...)
		row("Commands", preview.Commands...)
	}
	if preview.Sandbox.On {
		row("Opens", preview.Reaches...)
	}
	row("Allows", preview.Others...)
	row("Always", preview.Always...)
	row("Asks", preview.Ask...)
	row("Denies", preview.Deny...)
	row("Servers", preview.Servers...)
	row("Skills", preview.Skills...)
	for _, caveat := range preview.Caveats {
		row("Caveat", caveat)
	}
	for _, risk := range preview.Risks {
		p.item(t.Warn.Render("! "), plain, risk.String())
	}
}

// answers are the dialog's ways to approve, with a sentence on what a yes does.
func (a *approver) answers(now workspace.Snapshot, g *grants) (actions []keys.Action, effect string) {
	terms, verb := now.Terms(), "approve"
	switch {
	case terms.Uncleared:
		verb = "overrule"
	case terms.Errors() > 0:
		verb = "approve with " + text.Count(terms.Errors(), "error")
	}
	agree := func(shown bundle.Preview) func() {
		return func() {
			// Nothing is said: a message stays until the next key, and would crowd out how the work ends.
			a.stayOnPlan = ""
			w, waiver := a.workspace, workspace.Waiver{Errors: true, Review: terms.Uncleared}
			a.host.Command(func() error { return w.ApproveAndStart(terms, waiver, shown) })
		}
	}
	yes := keys.Yes.Do(agree(g.preview)).As(verb + " and start")
	switch {
	case g.err != nil:
		yes, effect = yes.As(verb), "Nothing runs until you confirm the bundle."
	case g.preview.NeedsOwnConfirmation():
		yes, effect = yes.As(verb), "With a risk, a server or a skill, the bundle gets a confirmation of its own next."
	case now.AgentName == "":
		yes, effect = yes.As(verb+" and confirm"), "With no agent, you do the steps and the program verifies."
	case terms.ReviewReason != "" && !terms.Uncleared:
		effect = "A reviewer reads it first, since " + terms.ReviewReason + ". The work starts only on a PASS."
	}
	return []keys.Action{
		yes,
		keys.Tab.On(keyOf(a.tabs.of(state.Bundle))).Do(agree(bundle.Preview{})).As("bundle first"),
		keys.Approve.Do(func() { a.approve(terms) }).As("approve only").Unless(now.Cleared(), "the plan is approved already"),
	}, effect
}

// staysOnPlan reports whether the user has approved this text without wanting to go on.
func (a *approver) staysOnPlan() bool {
	return a.now.Phase() == state.Bundle && a.stayOnPlan == a.now.Approval
}
