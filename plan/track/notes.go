package track

import (
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

const (
	findings  = "Findings"
	errorsMet = "Errors Encountered"

	// EmptyNotes is a notes.md with nothing in it yet.
	EmptyNotes = "# Research Notes\n\n## " + findings + "\n\n## " + errorsMet + "\n"
)

// AddFinding is the edit that adds a finding to notes under its topic. Missing
// headings are made, and a finding that is there already is not repeated.
func AddFinding(notes, topic, finding string) text.Edit {
	return addNote(notes, findings, topic, bullet(finding))
}

// AddError is the edit that adds what happened and its resolution under a kind of
// error. Either may be empty, so that a resolution can follow later.
func AddError(notes, kind, happened, resolution string) text.Edit {
	lines := bullet(happened)
	if resolution != "" {
		lines += bullet("Resolution: " + resolution)
	}
	return addNote(notes, errorsMet, kind, lines)
}

// Errors returns the text under the heading of errors, or "" if there is none.
func Errors(notes string) string {
	lines := scan(notes)
	part := section(lines, named(errorsMet))
	if part == nil {
		return ""
	}
	return strings.TrimSpace(notes[part[0].start+len(part[0].text) : end(notes, lines, part)])
}

func addNote(notes, group, topic, bullets string) text.Edit {
	if bullets == "" {
		return text.Edit{}
	}
	if strings.TrimSpace(notes) == "" {
		edit := addNote(EmptyNotes, group, topic, bullets)
		return text.Edit{End: len(notes), New: EmptyNotes[:edit.Start] + edit.New + EmptyNotes[edit.End:]}
	}
	topic = strings.Trim(Clean(topic), "#: ")
	if topic == "" {
		topic = "General"
	}
	bullets = strings.TrimSuffix(bullets, "\n")
	lines := scan(notes)
	part := section(lines, named(group))
	if part == nil {
		at := len(strings.TrimRight(notes, "\n"))
		return text.Edit{Start: at, End: at, New: "\n\n## " + group + "\n\n### " + topic + "\n" + bullets}
	}
	below := section(part[1:], named(topic))
	if below == nil {
		return appendTo(notes, lines, part, "### "+topic+"\n"+bullets)
	}
	if strings.Contains(notes[below[0].start:end(notes, lines, below)]+"\n", "\n"+bullets+"\n") {
		return text.Edit{}
	}
	return appendTo(notes, lines, below, bullets)
}

// bullet keeps the lines of a note within one list item, so that none of them
// becomes a heading or opens a fence or comment that would swallow the rest.
func bullet(note string) string {
	note = strings.TrimSpace(text.Safe(note))
	if note == "" {
		return ""
	}
	item := "- " + strings.ReplaceAll(note, "\n", "\n    ") + "\n"
	for _, closer := range blocks.Closers(item) {
		item += "    " + closer + "\n"
	}
	return strings.ReplaceAll(item, "\n    \n", "\n\n")
}
