package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"ultraplan/agent/conversation"
	"ultraplan/agent/workspace"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// page gathers the rows of a tab or a dialog. It takes raw text, and makes it safe.
type page struct {
	theme theme.Theme
	width int
	rows  []string
}

var plain = lipgloss.NewStyle()

// drawing gives the body of a dialog that write fills in, at whatever width that has.
func drawing(host *frame.Host, write func(*page)) func(width int) string {
	return func(width int) string {
		p := &page{theme: host.Theme(), width: width}
		write(p)
		return p.String()
	}
}

func (p *page) String() string { return strings.Join(p.rows, "\n") }

func (p *page) add(rows ...string) { p.rows = append(p.rows, rows...) }

func (p *page) gap() {
	if len(p.rows) > 0 && p.rows[len(p.rows)-1] != "" {
		p.add("")
	}
}

func (p *page) heading(words string) {
	p.gap()
	p.say(p.theme.Strong, words)
}

func (p *page) say(style lipgloss.Style, words string) { p.item("", style, words) }

// item wraps words after a styled prefix. What stands in backticks is drawn as code.
func (p *page) item(prefix string, style lipgloss.Style, words string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text.Safe(words)), "\n") {
		p.add(widget.Hang(prefix, widget.Prose(p.theme, style, line), p.width)...)
		prefix = strings.Repeat(" ", lipgloss.Width(prefix))
	}
}

func (p *page) list(heading string, items []string) {
	if len(items) > 0 {
		p.heading(heading)
	}
	for _, item := range items {
		p.item(p.theme.Muted.Render("• "), plain, item)
	}
}

func (p *page) brief(s state.State) {
	p.list("Later stages", s.Stages.Later)
	p.list("Assumptions", s.Assumptions())
	if s.Brief != nil {
		p.list("Constraints", s.Brief.Constraints)
		p.list("Done when", s.Brief.SuccessCriteria)
	}
}

func (p *page) checkResult(now workspace.Snapshot) {
	switch t, report := p.theme, now.Report; {
	case !now.Checked:
		p.item(t.Muted.Render("… "), t.Muted, "Checking the references")
	case report.Count(check.Error) > 0:
		p.item(t.Bad.Render("✗ "), plain, report.Summary())
	case len(report.Findings) > 0:
		p.item(t.Warn.Render("! "), plain, report.Summary())
	default:
		p.item(t.Good.Render("✓ "), plain, report.Summary())
	}
}

func (p *page) findings(report check.Report, severities ...check.Severity) {
	for _, finding := range report.Findings {
		if !slices.Contains(severities, finding.Severity) {
			continue
		}
		mark := p.theme.Warn.Render("  ! ")
		if finding.Severity == check.Error {
			mark = p.theme.Bad.Render("  ✗ ")
		}
		p.item(mark, plain, fmt.Sprintf("line %d: %s", finding.PlanLine, finding))
	}
}

// maxCommands bounds the commands that a summary spells out. The bundle shows them all.
const maxCommands = 5

// reading sums up what the program will do with the plan.
func (p *page) reading(r check.Reading) {
	t := p.theme
	mark := t.Good.Render("✓ ")
	if r.InDoubt() {
		mark = t.Warn.Render("? ")
	}
	p.item(mark, plain, "Read as "+r.Summary())
	for i, command := range r.Verification {
		if i == maxCommands {
			p.item("    ", t.Muted, fmt.Sprintf("and %d more", len(r.Verification)-i))
			break
		}
		p.add(widget.Hang(t.Muted.Render("  $ "), t.Code.Render(text.Clip(text.Command(command.Command), 200)), p.width)...)
	}
	for _, doubt := range r.Doubts {
		p.item(t.Warn.Render("  ? "), plain, doubt.Message)
	}
}

// notRun lists the commands that the verification leaves out, each with the key that turns it on while there are keys.
func (p *page) notRun(checks []check.ManualCheck, numbers []string) {
	t := p.theme
	if len(checks) > 0 {
		p.heading("Not run, unless you press its number")
	}
	for i, manual := range checks {
		key := "·"
		if i < len(numbers) {
			key = numbers[i]
		}
		command := t.Code.Render(text.Clip(text.Command(manual.Command), 200))
		p.add(widget.Hang("  "+key+" ", command+t.Muted.Render(fmt.Sprintf(" (line %d: %s)", manual.PlanLine, manual.Why)), p.width)...)
	}
	if len(checks) > len(numbers) {
		p.item("    ", t.Muted, "In the plan, "+keys.MakeCommand.Key()+" on its line turns any of them on.")
	}
}

// review lists the rounds of the review, the latest in full.
func (p *page) review(now workspace.Snapshot) {
	if len(now.Reviews) > 0 {
		p.heading("Review")
	}
	for i, review := range now.Reviews {
		style, current := plain, review.Hash == now.Current().Hash
		if current {
			p.verdict(review, true, "")
		} else {
			style = p.theme.Muted
			p.verdict(review, false, "Of an earlier revision: ")
		}
		if i >= len(now.Reviews)-state.MaxRounds {
			p.remarks(review, style)
		}
	}
}

// verdict draws a review's verdict after some words. current means that it is of the plan as it stands.
func (p *page) verdict(review state.Review, current bool, words string) {
	t, style := p.theme, plain
	if !current {
		style = t.Muted
	}
	mark, verdict := t.Bad.Render("✗ "), string(review.Verdict)
	switch review.Verdict {
	case state.Pass:
		mark = t.Good.Render("✓ ")
	case state.Partial:
		mark = t.Warn.Render("! ")
	case state.NoVerdict:
		verdict = "No verdict, which is not a pass"
	}
	if review.By != "" {
		verdict = review.By + ": " + verdict
	}
	if len(review.Notes()) > 0 && current {
		verdict += ", with notes that the executing agent gets too"
	}
	p.item(mark, style, words+verdict)
}

func (p *page) remarks(review state.Review, style lipgloss.Style) {
	for _, issue := range review.Issues {
		p.item(p.theme.Muted.Render("  • "), style, issue)
	}
	for _, claim := range review.Unverified {
		p.item(p.theme.Muted.Render("  • "), style, "Not confirmed: "+claim)
	}
}

// activity draws the end of what an agent has been doing, in about limit rows.
func (p *page) activity(entries []conversation.Entry, limit int) {
	var blocks [][]string
	for i, rows := len(entries)-1, 0; i >= 0 && rows < limit; i-- {
		block := page{theme: p.theme, width: p.width}
		block.entry(entries[i])
		blocks, rows = append(blocks, block.rows), rows+len(block.rows)
	}
	for i := range blocks {
		p.add(blocks[len(blocks)-1-i]...)
	}
}

func (p *page) entry(entry conversation.Entry) {
	t := p.theme
	switch entry.Kind {
	case conversation.Said:
		if strings.TrimSpace(entry.Text) != "" {
			p.say(plain, entry.Text)
		}
	case conversation.Heard:
		p.item(t.Accent.Render("you: "), plain, entry.Text)
	case conversation.Called:
		mark := t.Muted.Render("· ")
		if entry.Open {
			mark = t.Accent.Render("› ")
		}
		p.add(widget.Fit(mark+t.Muted.Render(callWords(entry)), p.width))
	case conversation.Failed:
		p.add(widget.Fit(t.Warn.Render("! ")+t.Muted.Render(text.Line(entry.Text)), p.width))
	case conversation.Warning:
		p.item(t.Warn.Render("! "), plain, entry.Text)
	}
}

var callVerbs = map[string]string{
	"Read": "reading", "Grep": "searching for", "Glob": "listing", "ask_user": "asking you", "record_finding": "noting",
	"fetch": "fetching", "finish_interview": "closing the interview:", "propose_approach": "proposing",
	"choose_approach": "choosing the approach of", "write_plan": "writing the plan",
	"edit_plan": "changing the plan", "reply_to_comments": "replying to your comments", "no_change_needed": "concluding that no change is needed",
	"report_verdict": "verdict:",
}

// callWords says what a tool call does, in words that are safe to show.
func callWords(entry conversation.Entry) string {
	verb, known := callVerbs[entry.Tool]
	if !known {
		verb = entry.Tool
	}
	return text.Line(verb + " " + entry.Text)
}
