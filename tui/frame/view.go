package frame

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

const (
	minWidth, minHeight = 50, 14
	chromeRows          = 2 // the status row and the footer
	widestModal         = 88
)

func (m *model) View() tea.View {
	if !m.keepsFrame {
		m.drawn = m.draw()
	}
	return m.drawn
}

func (m *model) draw() tea.View {
	view := tea.NewView(m.content())
	view.AltScreen = true
	view.KeyboardEnhancements.ReportAlternateKeys = true // or ctrl+c is unknown under a Cyrillic layout
	view.WindowTitle = "ultraplan: " + text.Line(m.screen.Title())
	if m.screen.Status().NeedsUser {
		view.WindowTitle = "[input needed] " + view.WindowTitle
	}
	if m.mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

func (m *model) content() string {
	if m.width == 0 {
		return ""
	}
	if m.width < minWidth || m.height < minHeight {
		notice := fmt.Sprintf("This terminal is too small: %dx%d. Make it %dx%d or more.", m.width, m.height, minWidth, minHeight)
		return strings.Join(widget.Wrap(notice, m.width), "\n")
	}
	rows := make([]string, m.height)
	copy(rows[:m.height-chromeRows], strings.Split(m.screen.View(), "\n"))
	if m.host.modal != nil {
		m.overlay(rows[:m.height-chromeRows-m.moreStatus])
	}
	// A long message grows upwards over the screen.
	status := m.statusRows()
	copy(rows[m.height-1-len(status):], status)
	rows[m.height-1] = m.footer()
	return strings.Join(rows, "\n")
}

func modalWidth(columns int) int { return min(columns-4, widestModal) }

// overlay draws the modal in the middle of the screen, which it dims.
func (m *model) overlay(rows []string) {
	width := modalWidth(m.width)
	body := m.host.modal.rows(m.theme, width-widget.BoxWidth, len(rows)-widget.BoxHeight-2)
	box := widget.Box(m.theme, text.Line(m.host.modal.title()), strings.Join(body, "\n"), width, len(body)+widget.BoxHeight, true)
	// On a large screen the footer is far from the eye, so the frame repeats its keys.
	hints := m.hints(usable(m.host.modal.actions()), width-widget.BoxWidth)
	bottom := box[len(box)-1]
	box[len(box)-1] = ansi.Truncate(bottom, 1, "") + hints + ansi.TruncateLeft(bottom, 1+ansi.StringWidth(hints), "")
	top, left := (len(rows)-len(box))/2, (m.width-width)/2
	for i, row := range rows {
		row = widget.Fit(ansi.Strip(row), m.width)
		if i < top || i >= top+len(box) {
			rows[i] = m.theme.Border.Render(row)
			continue
		}
		before, after := widget.Fit(ansi.Truncate(row, left-1, ""), left), " "+ansi.Cut(row, left+width+1, m.width)
		rows[i] = m.theme.Border.Render(before) + box[i-top] + m.theme.Border.Render(after)
	}
}

const maxStatusRows = 4

// ownStatusRows show the screen's status. At rest it is not cut, since a verdict must keep what weakens it.
func (m *model) ownStatusRows() []string {
	t, status := m.theme, m.screen.Status()
	sign, line := " ", t.Muted.Render(text.Line(status.Text))
	switch {
	case status.NeedsUser:
		sign, line = t.Warn.Render(" ● "), t.Warn.Render(text.Line(status.Text))
	case status.Busy:
		return []string{widget.Fit(" "+t.Accent.Render(widget.Spinner())+" "+text.Line(status.Text), m.width)}
	}
	rows := widget.Hang(sign, line, max(m.width, minWidth)-1)
	return rows[:min(len(rows), maxStatusRows-1)]
}

// statusRows show the last message, and after it as much of the status as fits.
func (m *model) statusRows() []string {
	t, own, message := m.theme, m.ownStatusRows(), text.Line(m.host.message)
	if message == "" {
		return own
	}
	mark, style := " › ", t.Strong
	if m.host.failed {
		mark, style = " ✗ ", t.Bad
	}
	rows := widget.Hang(style.Render(mark), style.Render(message), m.width-1)
	if len(rows) == 1 && ansi.StringWidth(rows[0]) < m.width-20 && len(own) == 1 {
		rows[0] = widget.Fit(rows[0]+" "+strings.TrimRight(own[0], " "), m.width)
	}
	return rows[:min(len(rows), maxStatusRows)]
}

// footerKeys is how many keys the footer shows at most, beside the help key.
const footerKeys = 6

// footer shows the first few of the keys that work, as far as they fit, and always the help key.
func (m *model) footer() string {
	badge := m.screen.Badge()
	if badge != "" {
		badge += " "
	}
	actions, help := usable(m.actions()), ""
	if i := slices.IndexFunc(actions, func(a keys.Action) bool { return a.Help == keys.Help.Help && !a.Quiet }); i >= 0 {
		help = m.hints(actions[i:i+1], m.width)
		actions = slices.Delete(actions, i, i+1)
	}
	actions = slices.DeleteFunc(actions, func(a keys.Action) bool { return a.Quiet || len(a.Keys) == 0 })
	actions = actions[:min(len(actions), footerKeys)]
	return widget.Spread(m.hints(actions, m.width-ansi.StringWidth(help+badge)-1)+help, badge, m.width)
}

// hints spells out as many of the actions as fit in room.
func (m *model) hints(actions []keys.Action, room int) (row string) {
	for _, a := range actions {
		next := row + " " + m.theme.Accent.Render(a.Key()) + " " + m.theme.Muted.Render(a.Label) + " "
		if !a.Quiet && ansi.StringWidth(next) <= room {
			row = next
		}
	}
	return row
}

// usable leaves out the actions that are off, or whose key another takes.
func usable(actions []keys.Action) []keys.Action {
	return slices.DeleteFunc(keys.Reachable(actions), func(a keys.Action) bool { return a.Off != "" })
}
