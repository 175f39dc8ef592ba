package track

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

const statusUpdates = "Status Updates"

var (
	boxLine     = text.NewPattern(`^([\s>]*)(?:[-*+•]|\d+[.)]|#{2,6})\s*(\[[^\[\]]{0,24}\])(.*)$`)
	markerWords = text.NewPattern(`^\pL+(?:[ _'-]\pL+){0,2}$`)
	phaseName   = text.NewPattern(`(?i)^[^\pL\pN]*(?:phase|step|stage|task|milestone|阶段|步骤|第)\s*[\d一二三四五六七八九十]`)
	taskName    = text.NewPattern(`(?i)^[^\pL\pN]*(?:step|task|步骤)\s*\d`)
	statusLine  = text.NewPattern(`(?i)^\s*(?:[-*+]\s+)?\**(?:status|状态)\**\s*[:：]\s*\**\s*` + "`?" + `([^*` + "`" + `(（.,;]*[^*` + "`" + `(（.,;\s])`)
	statusTitle = text.NewPattern(`(?i)^\W*(?:status|state|done|状态)\W*$`)
	taskTitle   = text.NewPattern(`(?i)phase|task|step|item|name|description|阶段|任务|步骤`)
	numberLine  = text.NewPattern(`^ {0,2}\d+[.)]\s+(\S.*?)\s*$`)
	planSection = text.NewPattern(`(?i)^$|phase|step|task|plan|to-?do|sequence|milestone|阶段|步骤|任务|计划`)
	sideSection = text.NewPattern(`(?i)question|decision|error|risk|note|issue|问题|决策|错误|风险`)
	proseStatus = text.NewPattern(`(?i)(?:[(（\[:：—–.。]|\s-)\s*\**(` + statusWords + `)\**[)）\]]?[.。]?$|(✅|✔️?|✓|⬜)`)
	proseLead   = text.NewPattern(`(?i)^\**(` + statusWords + `)\**\s*[:：—–-]\s`)
)

// boxes finds the list items and headings that begin with a box.
func boxes(lines []line) []Item {
	var items []Item
	var indents []int // of the tasks that enclose this one
	plainBox := false // the outermost of them has a box of one letter
	for _, l := range lines {
		if l.level > 0 {
			indents = nil
		}
		if !strings.Contains(l.text, "[") || named(statusUpdates)(l) {
			continue
		}
		m := boxLine().FindStringSubmatchIndex(l.text)
		if m == nil || !isBox(l.text[m[4]+1:m[5]-1], l.text[m[6]:]) {
			continue
		}
		indent := len(strings.ReplaceAll(l.text[:m[3]], "\t", "    "))
		indents = slices.DeleteFunc(indents, func(outer int) bool { return outer >= indent })
		// Under a task with a plain box, an unknown word in brackets is part of its description.
		mark := l.text[m[4]:m[5]]
		unknownWord := formOf(mark) == wordBox && meaning(mark) == unknown
		if len(indents) > 0 && plainBox && unknownWord {
			continue
		}
		if len(indents) == 0 {
			plainBox = formOf(mark) == letterBox
		}
		indents = append(indents, indent)
		items = append(items, Item{
			Line: l.number, Phase: l.phase, Text: Clean(l.text[m[6]:]), Depth: len(indents) - 1,
			markAt: span{l.start + m[4], l.start + m[5]},
		})
	}
	return items
}

// isBox tells a box, with any marker, from a link, a footnote, a date and a placeholder.
func isBox(marker, after string) bool {
	marker = strings.TrimSpace(strings.ReplaceAll(marker, "\ufe0f", ""))
	first, size := utf8.DecodeRuneInString(marker)
	switch {
	case marker == "":
		return true
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "["):
		return false
	case size == len(marker):
		return !unicode.IsDigit(first)
	}
	leadsText := strings.HasPrefix(after, " ") && Clean(after) != ""
	return meaning(marker) != unknown || (markerWords().MatchString(marker) && leadsText)
}

// statusPhases finds the phases that have a status line and no boxes. Where there
// are boxes they are the truth, and the status line only repeats it. In a list that has
// boxes elsewhere, a status in the heading counts too.
func statusPhases(lines []line, withBoxes bool) []Item {
	var items []Item
	for i, l := range lines {
		if l.level < 2 || !phaseName().MatchString(l.heading) {
			continue
		}
		part := section(lines[i:], func(line) bool { return true })
		if len(boxes(part)) > 0 {
			continue
		}
		if withBoxes && !hasStatusLine(part) {
			if item := proseItem(l, l.name.start, l.name.end); item.markAt.end > item.markAt.start {
				item.Phase = item.Text
				items = append(items, item)
			}
		}
		for _, below := range part[1:] {
			if below.level > 0 {
				break
			}
			if m := statusLine().FindStringSubmatchIndex(below.text); m != nil {
				items = append(items, Item{
					Line: below.number, Phase: l.heading, Text: l.heading, markAt: span{below.start + m[2], below.start + m[3]},
				})
				break
			}
		}
	}
	return items
}

func hasStatusLine(part []line) bool {
	return slices.ContainsFunc(part, func(l line) bool { return statusLine().MatchString(l.text) })
}

type cell struct {
	text string
	at   span
}

// tableRows finds the rows of tables with a status column: if boxed, of those
// tables only that have a box in it.
func tableRows(lines []line, boxed bool) []Item {
	var items []Item
	for i, header := range lines {
		if header.row != 1 {
			continue
		}
		head := cells(header)
		status := slices.IndexFunc(head, func(c cell) bool { return statusTitle().MatchString(c.text) })
		var rows []Item
		hasBox := false
		for _, l := range lines[i+2:] {
			if status < 0 || l.row <= 2 {
				break
			}
			if row := cells(l); status < len(row) {
				hasBox = hasBox || strings.HasPrefix(row[status].text, "[")
				rows = append(rows, Item{Line: l.number, Phase: l.phase, Text: rowText(head, row, status), markAt: row[status].at})
			}
		}
		if hasBox || (!boxed && !sideSection().MatchString(header.phase)) {
			items = append(items, rows...)
		}
	}
	return items
}

// cells leaves out the emphasis and the backticks around each.
func cells(l line) (row []cell) {
	for _, at := range blocks.Cells(l.text, len(l.text)) {
		content := strings.Trim(at.Of(l.text), " \t*`")
		start := l.start + at.Start + strings.Index(at.Of(l.text), content)
		row = append(row, cell{content, span{start, start + len(content)}})
	}
	return row
}

// rowText prefers the column that is named for tasks, and passes over numbers.
func rowText(head, row []cell, status int) string {
	name := ""
	for i, c := range row {
		if i == status || !strings.ContainsFunc(c.text, unicode.IsLetter) {
			continue
		}
		if i < len(head) && taskTitle().MatchString(head[i].text) {
			return Clean(c.text)
		}
		if name == "" {
			name = Clean(c.text)
		}
	}
	return name
}

// proseItems reads a plan without boxes: its phase headings, else its numbered list.
func proseItems(lines []line) []Item {
	var phases, numbered []Item
	for _, l := range lines {
		if l.level > 1 && phaseName().MatchString(l.heading) {
			phases = append(phases, proseItem(l, l.name.start, l.name.end))
		} else if m := numberLine().FindStringSubmatchIndex(l.text); m != nil && holdsTasks(l.phase) {
			numbered = append(numbered, proseItem(l, m[2], m[3]))
		}
	}
	// A list under a heading that is itself a step is only a part of that step. And no phase may go uncounted.
	within := len(numbered) > 0 && phaseName().MatchString(numbered[0].Phase)
	byHeading := within && slices.ContainsFunc(phases, func(phase Item) bool {
		return taskName().MatchString(phase.Text) ||
			!slices.ContainsFunc(numbered, func(item Item) bool { return item.Phase == phase.Phase })
	})
	if len(numbered) > 0 && !byHeading {
		return numbered
	}
	return phases
}

// holdsTasks reports whether a numbered list under a heading is one of things to do.
func holdsTasks(heading string) bool {
	return planSection().MatchString(heading) && (phaseName().MatchString(heading) || !sideSection().MatchString(heading))
}

func proseItem(l line, from, to int) Item {
	words, start := l.text[from:to], l.start+from
	item := Item{Line: l.number, Phase: l.phase, Text: Clean(words), markAt: span{l.start + to, l.start + to}}
	if rest, ticked := strings.CutSuffix(words, proseTick); ticked {
		item.Text, item.markAt.start = Clean(rest), start+len(rest)
	} else if m := proseLead().FindStringSubmatchIndex(words); m != nil {
		item.Text, item.markAt = Clean(words[m[1]:]), span{start + m[2], start + m[3]}
	} else if m := proseStatus().FindStringSubmatchIndex(words); m != nil {
		item.Text, item.markAt = Clean(words[:m[0]]+words[m[1]:]), span{start + max(m[2], m[4]), start + max(m[3], m[5])}
	}
	return item
}
