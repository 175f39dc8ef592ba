// Package plan reads a plan as a document: its sections, steps, changed files,
// verification and references. Only Doc.Lacking looks at the disk; plan/check holds the rest against a repository.
package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// MaxLines is the most non-blank lines that a plan in the workbench's formats may have.
const MaxLines = 40

// Format is the layout that a plan follows.
type Format int

// The workbench writes Full plans, and Quick ones under --quick.
const (
	Other Format = iota
	Full
	Quick
)

// Doc is a parsed plan. Lines count from 1, and offsets are bytes of the markdown.
type Doc struct {
	Title, Goal string
	Format      Format
	// Own is set for a plan with the workbench's own headings. It marks what is new, and nothing in it is guessed.
	Own          bool
	Lines        int // not blank, and not front matter
	Sections     []Section
	Steps        []Step
	Changes      []Change
	Verification Verification
	// CommandLines holds all the plan's lines of each of Verification.Commands, and Checks more on each of its Manual.
	CommandLines [][]int
	Checks       []Check
	Questions    []string
	// Existing holds the names that the plan says exist, without saying where.
	Existing []Symbol
	// Swallowed holds the lines of the steps' headings that stand inside a code block.
	Swallowed  []int
	References []Reference
	// Prose holds the paragraphs that stand outside any list or quotation.
	Prose []Passage
	// Alternatives holds the headings and items that offer another way to do the work.
	Alternatives []Passage
	// Waivers holds the lines that carry an HTML comment.
	Waivers map[int]bool
	// Proposed holds the symbols that the plan says it will add.
	Proposed map[string]bool
	// PutOff holds the headings of the tasks and phases that the plan says are not for it.
	PutOff []Passage

	source *source
}

// Passage is a run of the plan's text.
type Passage struct {
	Text          string
	Line, EndLine int
}

// Change is a file that the plan will create, edit or delete. It is stored, so the state declares it.
type Change = state.PlannedChange

// Parse reads any markdown as a plan. What it does not find stays empty.
func Parse(markdown string) *Doc {
	src := read(markdown)
	doc := &Doc{source: src, Lines: src.nonBlank(), Waivers: src.waivers(), Proposed: map[string]bool{}}
	doc.Sections = src.sections()
	doc.Format, doc.Own = formatOf(doc.Sections)
	doc.Title, doc.Goal = src.title(), src.goal(doc.Sections)
	doc.References = src.references(doc)
	doc.Steps = src.steps(doc)
	dropDescribedChanges(doc)
	doc.Changes = doc.ChangesOf(doc.References)
	doc.Swallowed = src.swallowed(doc.Steps)
	src.verify(doc, nil)
	doc.Questions = src.questions(doc.Sections)
	for _, b := range src.blocks {
		if b.kind == fence {
			continue
		}
		if b.kind == heading && isLeftOut(b) && b != src.titleBlock() && !doc.Own {
			doc.PutOff = append(doc.PutOff, b.passage())
		}
		if b.kind == paragraph && b.item == nil && !b.quoted {
			doc.Prose = append(doc.Prose, b.passage())
		}
		if alternative().MatchString(b.label()) {
			doc.Alternatives = append(doc.Alternatives, b.passage())
		}
	}
	return doc
}

var alternative = text.NewPattern(`^(?:(?:option|approach|alternative) (?:[a-d]|\d)\b|(?:plan b|alternatively)\b|(?:other |rejected )?alternatives?(?: approach(?:es)?| considered)?(?::|$)|other (?:options|approaches)\b)`)

// between returns the references from one line to another, both included.
func (d *Doc) between(first, last int) []Reference {
	at := func(line int) int {
		i, _ := slices.BinarySearchFunc(d.References, line, func(r Reference, line int) int { return r.PlanLine - line })
		return i
	}
	return d.References[at(first):at(max(first, last+1))]
}

// LostNote ends a line that is handed to a model, if code that it cites can no longer be found.
const LostNote = " (the cited code has changed since, so its numbers may be wrong)"

// IsLost reports whether the line of a reference has the LostNote.
func (d *Doc) IsLost(ref Reference) bool {
	return strings.Contains(d.source.lines(ref.PlanLine, ref.PlanLine), LostNote)
}

// stepAt returns the step that holds a line, or nil.
func (d *Doc) stepAt(line int) *Step {
	i, _ := slices.BinarySearchFunc(d.Steps, line+1, func(s Step, line int) int { return s.Line - line })
	if i == 0 || d.Steps[i-1].EndLine < line {
		return nil
	}
	return &d.Steps[i-1]
}

// SameFile reports whether two cited paths can name one file: the shorter ends the longer.
func SameFile(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return strings.HasSuffix(a, b) && (len(a) == len(b) || a[len(a)-len(b)-1] == '/')
}

var (
	planWord    = text.NewPattern(`(?i)^(implementation )?plan\s*([:–—-]\s*|$)|\s+(implementation )?plan$`)
	titleMarkup = text.NewPattern("(:\\d+(-\\d+)?)?`|\\*\\*")
)

// Headline is the title as plain words, without the "Plan:" before it. It is "" if that leaves nothing.
func (d *Doc) Headline() string {
	return planWord().ReplaceAllString(text.Line(titleMarkup().ReplaceAllString(d.Title, "")), "")
}
