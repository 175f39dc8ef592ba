package review

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
)

// summarise shows what will be granted. A yes confirms that content, or nothing.
func (p *Pane) summarise() tea.Cmd {
	reloaded := p.reload()
	if p.host.Fail(p.broken) {
		return reloaded
	}
	lines := strings.Split(p.review.Summary(p.Agent, p.sandboxInForce()), "\n")
	for i, line := range lines[:len(lines)-2] {
		if line != "" && line[0] != ' ' {
			lines[i] = p.area.Theme.Strong.Render(line)
		}
	}
	still, verb := p.guard(), "confirm"
	if p.Starts != nil && p.Starts() {
		verb = "confirm and start"
	}
	p.host.Confirm("Confirm this bundle?", strings.Join(lines, "\n"), verb, func() tea.Cmd {
		if p.host.Fail(still()) {
			return nil
		}
		err := p.review.Confirm()
		standing := p.changed()
		if p.host.Fail(err) {
			return standing
		}
		p.host.Say("confirmed, and the bundle's files are written")
		if p.OnConfirm == nil {
			return standing
		}
		return tea.Batch(standing, p.OnConfirm(p.review.Hash()))
	})
	return reloaded
}

// guard returns a check that the bundle is still as it is now. A dialog needs one,
// since the files and the review can change while it is open.
func (p *Pane) guard() func() error {
	hash, rules := p.review.Hash(), p.bundle.Rules
	return func() error {
		switch {
		case p.locked != "":
			return errors.New(p.locked)
		case p.review == nil || p.review.Hash() != hash || !slices.Equal(rules, p.bundle.Rules):
			return bundle.ErrChanged
		}
		return nil
	}
}
