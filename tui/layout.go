package tui

import (
	"fmt"
	"strings"

	"ultraplan/agent/job"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

const (
	headerRows = 2
	bannerRows = 5
	// splitWidth is the width from which the notes stand beside the plan.
	splitWidth = 100
)

// size is the part of a frame.Area that can be compared.
type size struct {
	Width, Height int
	Focused       bool
}

// layout is how the room is shared at present.
type layout struct {
	split     bool
	shown     frame.Pane
	tab, plan size
}

func (b *workbench) Layout(area frame.Area) {
	b.Area, b.layout = area, layout{}
	b.arrange()
}

// arrange tells the panes their areas, if those have changed.
func (b *workbench) arrange() {
	if b.Area.Width == 0 {
		return
	}
	next := layout{shown: b.tabs[b.tab].pane()}
	next.split = b.Area.Width >= splitWidth && b.hasTwoPanes() && b.now.WasFinal
	height := b.Area.Height - headerRows - len(b.banner()) - widget.BoxHeight
	next.tab = size{Width: b.Area.Width - widget.BoxWidth, Height: height, Focused: !b.onPlan()}
	next.plan = size{Width: next.tab.Width, Height: height, Focused: b.onPlan()}
	if next.split {
		notes := b.Area.Width / 3
		next.tab.Width, next.plan.Width = notes-widget.BoxWidth, next.plan.Width-notes
	}
	if next == b.layout {
		return
	}
	b.layout = next
	next.shown.Layout(b.themed(next.tab))
	b.plan.Layout(b.themed(next.plan))
}

func (b *workbench) themed(s size) frame.Area {
	return frame.Area{Theme: b.Area.Theme, Width: s.Width, Height: s.Height, Focused: s.Focused}
}

func (b *workbench) View() string {
	rows := append([]string{b.header(), b.tabRow()}, b.banner()...)
	l := b.layout
	switch {
	case l.split:
		notes := frame.Around(l.shown, b.themed(l.tab))
		for i, row := range frame.Around(b.plan, b.themed(l.plan)) {
			rows = append(rows, row+notes[i])
		}
	case b.onPlan():
		rows = append(rows, frame.Around(b.plan, b.themed(l.plan))...)
	default:
		rows = append(rows, frame.Around(l.shown, b.themed(l.tab))...)
	}
	return strings.Join(rows, "\n")
}

// banner says, above both panes, what has stopped the work.
func (b *workbench) banner() []string {
	rows := b.bannerText()
	if len(rows) > bannerRows {
		rows = append(rows[:bannerRows-1], "   …")
	}
	return rows
}

func (b *workbench) bannerText() []string {
	now, t := b.now, b.Area.Theme
	mark := " ! "
	style := t.Warn
	words := ""
	switch {
	case now.Watching:
		words = "You are watching a plan that another process has open. " + keys.TakeOver.Key() + " takes it over."
	case now.Leave != nil && now.Leave.Folder != "":
		words = fmt.Sprintf("The %s wants to read in %s", strings.ReplaceAll(now.Leave.Lane, "-", " "), now.Leave.Folder)
	case now.Leave != nil:
		words = fmt.Sprintf("The %s wants to fetch %s", strings.ReplaceAll(now.Leave.Lane, "-", " "), now.Leave.URL)
	case now.Halt != nil:
		words = sentence(now.Halt.Message)
		if now.Halt.Kind == job.Faulted || now.Halt.Kind == job.LoggedOut {
			mark, style = " ✗ ", t.Bad
		}
	default:
		return nil
	}
	return widget.Hang(style.Render(mark), style.Render(text.Line(words)), b.Area.Width-1)
}
