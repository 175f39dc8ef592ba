package plan

import (
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan/sys/text"

	"go.yaml.in/yaml/v3"
)

// Role is what a section is for.
type Role int

// The roles of the sections in the workbench's formats.
const (
	NoRole Role = iota
	GoalRole
	ChangesRole
	StepsRole
	RisksRole
	VerificationRole
	QuestionsRole
)

// Section is a heading with all that stands under it.
type Section struct {
	Title         string
	Role          Role
	Level         int
	Line, EndLine int
	Empty         bool

	name    string // the title in lower case, without numbering
	heading *block
}

var roles = []struct {
	role Role
	name phrasing
}{
	{GoalRole, wording(`^<goal-heading>`)},
	{ChangesRole, wording(`^<changes-heading>(?: ?\(.*)?$`)},
	{StepsRole, wording(`^<steps-heading>(?: ?\(.*| — .*)?$`)},
	{RisksRole, wording(`^<risks-heading>`)},
	{VerificationRole, wording(`^<verification-heading>(?: ?\(.*| — .*)?$`)},
	{QuestionsRole, wording(`^<questions-heading>`)},
}

var (
	emphasis  = strings.NewReplacer("*", "", "__", "", "`", "")
	fullWidth = strings.NewReplacer("：", ":", "（", "(", "）", ")", "–", "—")
	checkbox  = text.NewPattern(`^\[(?:.|completed|pending|in_progress)\]\*?\s+`)
	numbering = text.NewPattern(`^\d+(?:\.\d+)*(?:[.):]?\s+|[、．])|^[一二三四五六七八九十]+、\s*`)
	titleTag  = text.NewPattern(`(?i)^(?:(?:implementation )?plan|(?:实施|实现)?计划|(?:実装)?計画|(?:구현 )?계획|план)\s*[:：—–-]\s*`)
	goalLabel = text.NewPattern(`(?i)^(?:goal|context|objective)\s*:\s*`)
)

// oneLine drops a checkbox, and joins the lines of a text.
func oneLine(s string) string {
	return checkbox().ReplaceAllString(strings.Join(strings.Fields(s), " "), "")
}

// label is how a block begins, in lower case and without emphasis, numbering or icons.
func (b *block) label() string {
	if b.name != "" {
		return b.name
	}
	s := strings.ToLower(emphasis.Replace(oneLine(b.text[:min(len(b.text), 200)])))
	s = strings.TrimLeftFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	b.name = strings.TrimRight(fullWidth.Replace(numbering().ReplaceAllString(s, "")), ": ")
	return b.name
}

func (b *block) passage() Passage {
	return Passage{Text: oneLine(b.text), Line: b.line, EndLine: b.endLine}
}

func roleOf(name string) Role {
	for _, r := range roles {
		if r.name.matches(name) {
			return r.role
		}
	}
	return NoRole
}

func (s *source) sections() (sections []Section) {
	var open []int
	for _, b := range s.blocks {
		for b.kind == heading && len(open) > 0 && sections[open[len(open)-1]].Level >= b.level {
			sections[open[len(open)-1]].EndLine = max(b.line-1, sections[open[len(open)-1]].Line)
			open = open[:len(open)-1]
		}
		if b.kind != heading {
			for _, i := range open {
				sections[i].Empty = false
			}
			continue
		}
		open = append(open, len(sections))
		name := b.label()
		sections = append(sections, Section{
			Title: oneLine(b.text), Role: roleOf(name), Level: b.level, name: name, heading: b,
			Line: b.line, EndLine: len(s.lineStarts) - 1, Empty: true,
		})
	}
	s.holdsAll = len(sections) > 1 && sections[0].EndLine >= sections[len(sections)-1].EndLine
	// A title such as "Implementation Plan" is not the section of steps if there is one under it.
	if len(sections) > 0 && sections[0].Role == StepsRole && slices.ContainsFunc(sections[1:], func(sub Section) bool {
		return sub.Role == StepsRole && sub.Line <= sections[0].EndLine
	}) {
		sections[0].Role = NoRole
	}
	return sections
}

// Section returns the outermost section with that role, the first if there are several.
func (d *Doc) Section(role Role) (found Section, ok bool) {
	for _, s := range d.Sections {
		if s.Role == role && (!ok || s.Level < found.Level) {
			found, ok = s, true
		}
	}
	return found, ok
}

// formatOf goes by the headings that only one format has, so that a plan which lacks a section is still known for what it is.
// own means that they are those that the workbench writes. Other tools have a Context and Changes too, and mark nothing as new.
func formatOf(sections []Section) (format Format, own bool) {
	has := map[string]bool{}
	for _, s := range sections {
		has[s.name] = true
	}
	switch {
	case has["implementation sequence"], has["changes"] && has["context"]:
		format = Full
	case has["files to modify"] && (has["approach"] || has["goal"]), has["goal"] && has["approach"] && has["risks"]:
		format = Quick
	}
	isFull := has["implementation sequence"] && has["changes"]
	isShort := has["goal"] && has["files to modify"] && has["approach"]
	return format, isFull || isShort
}

// titleBlock is the heading that stands over all the others, or nil.
func (s *source) titleBlock() *block {
	i := slices.IndexFunc(s.blocks, func(b *block) bool { return b.kind == heading })
	if i < 0 || s.blocks[i].element != "" || (s.blocks[i].level > 1 && !s.holdsAll) {
		return nil
	}
	return s.blocks[i]
}

// header is what other tools keep in a plan's front matter.
type header struct {
	Title, Name, Overview string
	Todos                 []yaml.Node
}

func (s *source) header() (h header) {
	// Front matter that does not decode says nothing, and the body is still a plan.
	_ = yaml.Unmarshal([]byte(s.frontMatter), &h)
	return h
}

func (s *source) title() string {
	for _, b := range s.blocks {
		if b.element != "" {
			break
		}
		if b.kind == heading {
			if b.level == 1 || roleOf(b.label()) == NoRole {
				return titleTag().ReplaceAllString(oneLine(b.text), "")
			}
			break
		}
	}
	h := s.header()
	if h.Title != "" {
		return h.Title
	}
	return h.Name
}

func (s *source) goal(sections []Section) string {
	for _, section := range sections {
		if section.Role != GoalRole {
			continue
		}
		for _, b := range s.within(section.Line, section.EndLine) {
			if b.kind == paragraph {
				return oneLine(b.text)
			}
		}
	}
	for _, b := range s.blocks {
		if line, _, _ := strings.Cut(b.text, "\n"); b.kind == paragraph && goalLabel().MatchString(emphasis.Replace(line)) {
			return goalLabel().ReplaceAllString(oneLine(emphasis.Replace(line)), "")
		}
	}
	return s.header().Overview
}

var noQuestion = text.NewPattern(`^(?:none|n/a|nothing|no (?:open )?questions)\b[^?]*$`)

func (s *source) questions(sections []Section) (questions []string) {
	for _, section := range sections {
		if section.Role != QuestionsRole {
			continue
		}
		for _, b := range s.within(section.Line, section.EndLine) {
			listed := b.item != nil && b.item.parent == nil && b.item.first == b
			if b.kind == paragraph && (listed || (b.item == nil && strings.Contains(b.text, "?"))) &&
				!noQuestion().MatchString(b.label()) {
				questions = append(questions, oneLine(b.text))
			}
		}
	}
	return questions
}
