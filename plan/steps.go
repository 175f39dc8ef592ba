package plan

import (
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"
)

// Step is one piece of the work, to be done on its own.
type Step struct {
	Number, Line int // Number counts from 1, whatever the plan's own numbers
	EndLine      int
	// Text is the step on one line. Body is all its markdown, with nested items and code.
	Text, Body string
	Files      []string
	// After and Before hold the numbers of the steps that it says it follows and precedes.
	After, Before []int
}

var (
	taskHeading  = wording(`^<task> ?#?[a-z]?[\d一二三四五六七八九十]+|^[ut]\d+(?:[.:]| [—-]) |^第[\d一二三四五六七八九十]+步`)
	phaseHeading = wording(`^<phase> ?(?:[\d一二三四五六七八九十]+|[a-z]\b|[ivx]+\b)|^m\d+(?:[.:]| [—-]) |^第?[\d一二三四五六七八九十]+ ?<phase>`)
	taskID       = text.NewPattern(`^\[.\]\*?\s+\**(?:T-?\d+[a-z]?\b|\d+\.\d+|[A-Z]?\d+\.\s)`)
	subtaskID    = text.NewPattern(`^\[.\]\*?\s+\**\d+\.\d+`)
	dependency   = text.NewPattern(`(?i)\b(after|depends on|depending on|requires|needs|blocked by|once|following|before|blocks):?\s+(?:steps?\s*#?|tasks?\s*#?|#)(\d+(?:\s*(?:,|and|&|, and)\s*(?:steps? )?#?\d+)*)` +
		`|\((?:\w+, )?(?:after|depends(?: on)?|needs|requires) (\d+(?:\s*(?:,|and|&|\+)\s*\d+)*)\)`)
	digits = text.NewPattern(`\d+`)
)

// steps tries the ways in which plans lay out their work, the most explicit first.
func (s *source) steps(doc *Doc) []Step {
	var listed []Step
	// Under a title such as "Implementation Tasks", the boxes are the steps and not the headings.
	boxes := s.itemSteps(func(it *item) bool { return isWork(it.first) && checkbox().MatchString(it.first.text) })
	if section, ok := doc.Section(StepsRole); ok && (section.heading != s.titleBlock() || len(boxes) == 0) {
		listed = s.stepsIn(section, doc.Sections)
	}
	ways := []func() []Step{
		func() []Step { return only(doc.Own, listed) },
		func() []Step { return s.elementSteps(doc.Sections) },
		func() []Step { return s.headingSteps(doc.Sections, named(taskHeading)) },
		s.numberedTasks,
		func() []Step { return s.headingSteps(doc.Sections, named(phaseHeading)) },
		s.frontMatterSteps,
		func() []Step { return listed },
		func() []Step {
			steps := s.itemSteps(func(it *item) bool { return isWork(it.first) && taskHeading.matches(it.first.label()) })
			return only(len(steps) > 1 || len(boxes) < 2, steps)
		},
		func() []Step { return s.rolloutSteps(doc.Sections) },
		func() []Step { return s.paragraphSteps(doc.Sections) },
		func() []Step { return boxes },
		func() []Step { return s.changeSteps(doc) },
		func() []Step { return s.headingSteps(doc.Sections, numberedWork) },
		func() []Step {
			return s.longestList(func(it *item) bool { return isWork(it.first) && it.list.Ordered })
		},
		func() []Step {
			section, ok := doc.Section(ChangesRole)
			return only(ok && !doc.Own, s.stepsIn(section, doc.Sections))
		},
	}
	var steps []Step
	for _, way := range ways {
		steps = way()
		if len(steps) > 0 {
			break
		}
	}
	if !doc.Own {
		steps = s.withLeftOut(steps, doc)
	}
	for i := range steps {
		steps[i].complete(i+1, doc)
	}
	return steps
}

func only(condition bool, steps []Step) []Step {
	if condition {
		return steps
	}
	return nil
}

func named(pattern phrasing) func(Section) bool {
	return func(s Section) bool { return pattern.matches(s.name) && isWork(s.heading) }
}

var sideHeading = wording(`^<inventory-heading>$`)

func holdsWork(s Section) bool {
	return s.Role == NoRole && !isManual(s.name) && !sideHeading.matches(s.name) && !criteriaName.matches(s.name) &&
		!asideWords.matches(s.name) && isWork(s.heading)
}

func numberedWork(s Section) bool {
	return numbering().MatchString(s.Title) && (s.Role == NoRole || s.Role == ChangesRole) && isWork(s.heading)
}

// isWork rules out what stands under a heading of risks, questions or checks, or of what the plan leaves undone.
func isWork(b *block) bool {
	for h := b.under; h != nil && (h.under != nil || h.level > 1); h = h.under {
		name := h.label()
		if taskHeading.matches(name) || phaseHeading.matches(name) {
			continue
		}
		role := roleOf(name)
		if role == RisksRole || role == QuestionsRole || role == VerificationRole || criteriaName.matches(name) ||
			isManual(name) || asideWords.matches(name) {
			return false
		}
	}
	return !b.inElement("output")
}

func (step *Step) complete(number int, doc *Doc) {
	step.Number = number
	seen := map[string]bool{}
	for _, ref := range doc.between(step.Line, step.EndLine) {
		if !ref.Doubtful && !seen[ref.Path] {
			seen[ref.Path] = true
			step.Files = append(step.Files, ref.Path)
		}
	}
	for _, m := range dependency().FindAllStringSubmatch(emphasis.Replace(step.Body), -1) {
		list := &step.After
		if word := strings.ToLower(m[1]); word == "before" || word == "blocks" {
			list = &step.Before
		}
		for _, d := range digits().FindAllString(m[2]+m[3], -1) {
			if n, err := strconv.Atoi(d); err == nil && !slices.Contains(*list, n) {
				*list = append(*list, n)
			}
		}
	}
}

// stepsIn takes a section's subsections, or else its numbered items, or else its bullets.
func (s *source) stepsIn(section Section, all []Section) []Step {
	within := func(line int) bool { return section.Line < line && line <= section.EndLine }
	top := func(it *item) bool { return it.parent == nil && within(it.first.line) }
	direct := s.itemSteps(func(it *item) bool { return top(it) && it.list.Ordered && it.first.under.line == section.Line })
	if len(direct) > 0 {
		return direct
	}
	if steps := s.headingSteps(all, func(sub Section) bool { return within(sub.Line) && holdsWork(sub) }); len(steps) > 0 {
		return steps
	}
	var steps []Step
	for _, step := range s.itemSteps(func(it *item) bool { return top(it) && isWork(it.first) }) {
		if last := len(steps) - 1; last >= 0 && detail.matches(plain(step.Text)) {
			steps[last] = s.step(steps[last].Text, steps[last].Line, step.EndLine)
		} else {
			steps = append(steps, step)
		}
	}
	return steps
}

// detail opens a bullet that says more of the one before it.
var detail = wording(`^(?:changes?|reuses?|why|reason|tests?|details?|notes?):`)

// headingSteps makes a step of each chosen section that is not within another.
func (s *source) headingSteps(sections []Section, chosen func(Section) bool) (steps []Step) {
	end := 0
	for i, section := range sections {
		// A plan may be titled "Phase 3: billing" and have steps of its own.
		isTitle := i == 0 && len(sections) > 1 && section.EndLine >= sections[len(sections)-1].EndLine
		if section.Line > end && !isTitle && chosen(section) {
			end = section.EndLine
			steps = append(steps, s.step(numbering().ReplaceAllString(section.Title, ""), section.Line, end))
		}
	}
	return steps
}

// itemSteps makes a step of each chosen list item that is not within another.
func (s *source) itemSteps(chosen func(*item) bool) (steps []Step) {
	end := 0
	for _, it := range s.items {
		if it.first.line > end && chosen(it) {
			end = it.endLine
			steps = append(steps, s.step(oneLine(it.first.text), it.first.line, end))
		}
	}
	return steps
}

// paragraphSteps reads paragraphs such as "**Step 1: parse**", each up to the next one or the next heading.
func (s *source) paragraphSteps(sections []Section) (steps []Step) {
	var starts []*block
	for _, b := range s.blocks {
		if b.kind == paragraph && b.item == nil &&
			(taskHeading.matches(b.label()) || phaseHeading.matches(b.label())) && isWork(b) {
			starts = append(starts, b)
		}
	}
	for i, b := range starts {
		end := len(s.lineStarts) - 1
		if i+1 < len(starts) {
			end = starts[i+1].line - 1
		}
		if next, _ := slices.BinarySearchFunc(sections, b.line,
			func(s Section, line int) int { return s.Line - line }); next < len(sections) {
			end = min(end, sections[next].Line-1)
		}
		first, _, _ := strings.Cut(b.text, "\n")
		steps = append(steps, s.step(oneLine(first), b.line, max(end, b.line)))
	}
	return steps
}

func (s *source) longestList(chosen func(*item) bool) []Step {
	var longest *item
	for _, it := range s.items {
		if it.parent == nil && (longest == nil || it.list.Items > longest.list.Items) && chosen(it) {
			longest = it
		}
	}
	return s.itemSteps(func(it *item) bool { return longest != nil && it.list == longest.list })
}

// frontMatterSteps reads the todos that Cursor keeps above a plan.
func (s *source) frontMatterSteps() (steps []Step) {
	for _, node := range s.header().Todos {
		var todo struct{ Content string }
		if node.Decode(&todo) == nil && todo.Content != "" {
			steps = append(steps, Step{Line: node.Line, EndLine: node.Line, Text: oneLine(todo.Content), Body: todo.Content})
		}
	}
	return steps
}

func (s *source) step(text string, first, last int) Step {
	return Step{Line: first, EndLine: last, Text: text, Body: strings.TrimSpace(s.lines(first, last))}
}
