package bundlepane

import (
	"reflect"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
)

// summarise shows what will be granted. A yes confirms that content, or nothing.
func (p *Pane) summarise() tea.Cmd {
	commands := p.workspace.Bundle()
	var summary workspace.Summary
	p.host.Command(func() error {
		err := commands.Reload()
		summary = commands.Summarise()
		return err
	})
	return p.host.Settled(func() tea.Cmd {
		p.askToConfirm(commands, summary)
		return nil
	})
}

func (p *Pane) askToConfirm(commands *workspace.Bundle, summary workspace.Summary) {
	lines := strings.Split(summary.Grants, "\n")
	for i, line := range lines[:len(lines)-2] {
		if line != "" && line[0] != ' ' {
			lines[i] = p.area.Theme.Strong.Render(line)
		}
	}
	verb := "confirm"
	if p.starts {
		verb = "confirm and start"
	}
	p.host.Confirm("Confirm this bundle?", strings.Join(lines, "\n"), verb, func() tea.Cmd {
		p.command(func() error { return commands.Confirm(summary.Hash) }, func(err error) tea.Cmd {
			if err != nil {
				return nil
			}
			p.host.Say("confirmed, and the bundle's files are written")
			return p.AfterConfirm
		})
		return nil
	})
}

// guard returns a check that the bundle is still as it is now. A dialog needs one,
// since the bundle can change while it is open.
func (p *Pane) guard() func() error {
	shown := p.bundle
	return func() error {
		if p.saved == nil || !reflect.DeepEqual(shown, p.bundle) {
			return bundle.ErrChanged
		}
		return nil
	}
}
