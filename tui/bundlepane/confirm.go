package bundlepane

import (
	"reflect"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
)

// summarise shows what will be granted. A yes confirms that content, or nothing.
func (p *Pane) summarise() {
	commands := p.workspace.Bundle()
	var summary workspace.Summary
	p.host.Command(func() error {
		err := commands.Reload()
		summary = commands.Summarise()
		return err
	})
	p.host.Settled(func() { p.askToConfirm(commands, summary) })
}

func (p *Pane) askToConfirm(commands *workspace.Bundle, summary workspace.Summary) {
	lines := strings.Split(summary.Grants, "\n")
	for i, line := range lines[:len(lines)-2] {
		if line != "" && line[0] != ' ' {
			lines[i] = p.Area.Theme.Strong.Render(line)
		}
	}
	verb := "confirm"
	if p.starts {
		verb = "confirm and start"
	}
	p.host.Confirm("Confirm this bundle?", strings.Join(lines, "\n"), verb, func() {
		p.command(func() error { return commands.Confirm(summary.Hash) }, func(err error) {
			if err != nil {
				return
			}
			p.host.Say("confirmed, and the bundle's files are written")
			if p.AfterConfirm != nil {
				p.AfterConfirm()
			}
		})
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
