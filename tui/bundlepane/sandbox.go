package bundlepane

import (
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
)

// probeSandbox asks once whether a sandbox can start here.
func (p *Pane) probeSandbox() {
	if p.probed {
		return
	}
	p.probed = true
	var err error
	p.host.Do(func() { _, err = p.workspace.Options().ProbeSandbox(p.ctx) }, func() {
		p.noSandbox = err
		p.refresh()
	})
}

// sandboxEntries are the bundle's, marked if no sandbox can start.
func (p *Pane) sandboxEntries() []bundle.Entry {
	entries := p.bundle.Entries(bundle.Sandboxing)
	if p.noSandbox != nil {
		entries[bundle.SandboxRow].Kind = "cannot start here"
	} else if !entries[bundle.SandboxRow].Enabled && p.workspace.Options().SandboxOver(p.bundle.Sandbox).On {
		entries[bundle.SandboxRow].Kind = "on by your setting"
	}
	return entries
}

// topics word what the repository's memory holds.
var topics = map[disk.Topic]struct{ kind, why string }{
	disk.Allowed:      {"allowed", "You allowed it for every plan in this repository."},
	disk.Declined:     {"declined", "You said no to it, and are not asked again."},
	disk.SetUp:        {"set-up", "It runs as you in each new worktree, and where the verification does when a merge changes the dependencies."},
	disk.Verification: {"verification", "It verified the last plan, and the lead of the next is told so."},
}

// rememberedEntries are what the user has chosen for good in this repository.
func (p *Pane) rememberedEntries() (entries []bundle.Entry) {
	for i, fact := range p.saved.Remembered {
		at := bundle.Ref{Section: rememberedSection, Index: i}
		entries = append(entries, bundle.Entry{Ref: at, Name: fact.Text, Kind: topics[fact.Topic].kind, Enabled: fact.Topic != disk.Declined})
	}
	return entries
}

func rememberedDetails(fact disk.Fact) []part {
	why := topics[fact.Topic].why + " It is kept in your state folder until you delete this row."
	if fact.Topic == disk.Allowed {
		return ruleDetails(bundle.Rule{Text: fact.Text, List: bundle.Allow, Enabled: true, Why: why})
	}
	return []part{{label: "What", text: fact.Text}, {label: "Why", text: why}}
}

func (p *Pane) forget(entry bundle.Entry) {
	commands, fact := p.workspace.Bundle(), p.saved.Remembered[entry.Index]
	p.command(func() error { return commands.Forget(fact) }, p.host.Saying("forgotten for this repository: "+p.brief(entry)))
}
