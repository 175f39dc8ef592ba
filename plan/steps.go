package plan

import (
	"path"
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
	// Files holds what it cites that may be a path.
	Files []string
	// After and Before hold the numbers of the steps that it says it follows and precedes.
	After, Before []int

	blocks []*block
}

var (
	taskHeading    = wording(`^<task> ?#?[a-z]?[\d一二三四五六七八九十]+|^[ut]\d+(?:[.:]| [—-]) |^第[\d一二三四五六七八九十]+步`)
	phaseHeading   = wording(`^<phase> ?(?:[\d一二三四五六七八九十]+|[a-z]\b|[ivx]+\b)|^m\d+(?:[.:]| [—-]) |^第?[\d一二三四五六七八九十]+ ?<phase>`)
	unnumberedTask = wording(`^(?:final|last|extra|bonus) (?:<task>|<phase>)|^task n\b`)
	putOff         = wording(`(?:[(\[]|[—:] ?(?:<deferred>)$|— )[^()]*<deferred>`)
	inventory      = wording(`<inventory-heading>`)
	sideHeading    = wording(`^<inventory-heading>$`)
	changesWord    = wording(`\bchanges\b|^<changes-heading>`)
	taskID         = text.NewPattern(`^\[.\]\*?\s+\**(T-?\d+[a-z]?\b|\d+(?:\.\d+)+|[A-Z]?\d+\.\s)`)
	dependency     = text.NewPattern(`(?i)\b(after|depends on|depending on|requires|needs|blocked by|once|following|before|blocks):?\s+(?:steps?\s*#?|tasks?\s*#?|#)(\d+(?:\s*(?:,|and|&|, and)\s*(?:steps? )?#?\d+)*)` +
		`|\((?:\w+, )?(?:after|depends(?: on)?|needs|requires) (\d+(?:\s*(?:,|and|&|\+)\s*\d+)*)\)`)
	// patchLine is a line of a code block that changes a file.
	patchLine = text.NewPattern(`(?m)^\s*(?:\+\+\+ |sed -i|git (?:rm|mv) )`)
	digits    = text.NewPattern(`\d+`)
)

// steps tries the ways in which plans lay out their work, the most explicit first.
func (s *source) steps(doc *Doc) (steps []Step) {
	var listed []Step
	// Under a title such as "Implementation Tasks", the boxes are the steps and not the headings.
	boxes := s.itemSteps(func(it *item) bool { return isWork(it.first) && checkbox().MatchString(it.first.text) })
	if section, ok := doc.Section(StepsRole); ok && (section.heading != s.titleBlock() || len(boxes) == 0) {
		listed = s.stepsIn(section, doc.Sections)
	}
	labelled := s.labelledSteps()
	if len(labelled) == 1 && len(boxes) > 1 {
		labelled = nil
	}
	todos := s.frontMatterSteps()
	layouts := [][]Step{
		s.elementSteps(doc.Sections),
		s.headingSteps(doc.Sections, isTaskHeading),
		s.numberedTasks(),
		s.headingSteps(doc.Sections, func(h *block) bool { return phaseHeading.matches(h.label()) && isWork(h) }),
		todos, listed, labelled, boxes,
		s.changeSteps(doc),
		s.headingSteps(doc.Sections, func(h *block) bool { return numbering().MatchString(h.text) && holdsWork(h) }),
		s.longestList(),
	}
	if doc.Own {
		layouts = slices.Insert(layouts, 0, listed)
	}
	if i := slices.IndexFunc(layouts, func(found []Step) bool { return len(found) > 0 }); i >= 0 {
		steps = layouts[i]
	}
	// Below a list of todos stand their details.
	isTodos := len(todos) > 0 && steps[0].Line == todos[0].Line
	if !doc.Own && !isTodos {
		steps = s.withLeftOut(steps, doc)
	}
	for i := range steps {
		steps[i].complete(i+1, doc)
	}
	return steps
}

// isNumbered reports whether a block begins as "Task 2" or "Phase B" does.
func isNumbered(b *block) bool {
	return taskHeading.matches(b.label()) || phaseHeading.matches(b.label())
}

// isPutOff reports whether a heading numbers a piece of work, and says that it is not for this plan.
func isPutOff(h *block) bool { return isNumbered(h) && putOff.matches(h.label()) }

// isUndone reports whether a heading is that of what the plan leaves undone.
func isUndone(h *block) bool { return isPutOff(h) || (!isNumbered(h) && asideWords.matches(h.label())) }

// isLeftOut reports whether a heading numbers a piece of work that the plan leaves undone.
func isLeftOut(h *block) bool {
	return isPutOff(h) || (taskHeading.matches(h.label()) && h.within(isUndone))
}

// isAside reports whether a heading is that of risks, of questions, or of what the plan leaves undone.
func isAside(h *block) bool {
	role := roleOf(h.label())
	return isUndone(h) || role == RisksRole || role == QuestionsRole || h.element == "output"
}

// isChecking reports whether a heading is that of the checks.
func isChecking(h *block) bool {
	name := h.label()
	return !isNumbered(h) && (roleOf(name) == VerificationRole || criteriaName.matches(name) || isManual(name))
}

// within reports whether a block is, or stands under, a chosen heading other than the title.
func (b *block) within(chosen func(*block) bool) bool {
	for h := b; h != nil; h = h.under {
		isTitle := h.under == nil && h.level == 1 && h.element == ""
		if h.kind == heading && !isTitle && chosen(h) {
			return true
		}
	}
	return false
}

func isWork(b *block) bool { return !b.within(isAside) && !b.within(isChecking) }

// isTaskHeading takes "Task 1" wherever it stands. Under a heading of checks, "Step 1" is one of those.
func isTaskHeading(h *block) bool {
	return taskHeading.matches(h.label()) && !h.within(isUndone) && (isWork(h) || strings.HasPrefix(h.label(), "task"))
}

// holdsWork reports whether a heading names no other part of a plan.
func holdsWork(h *block) bool {
	role := roleOf(h.label())
	return (role == NoRole || role == ChangesRole) && !sideHeading.matches(h.label()) && isWork(h)
}

func (step *Step) complete(number int, doc *Doc) {
	step.Number = number
	for _, ref := range doc.between(step.Line, step.EndLine) {
		step.Files = append(step.Files, ref.Path)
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

func (s *source) step(text string, first, last int) Step {
	return Step{Line: first, EndLine: last, Text: text, Body: strings.TrimSpace(s.lines(first, last)), blocks: s.within(first, last)}
}

func (s *source) sectionStep(section Section) Step {
	return s.step(numbering().ReplaceAllString(section.Title, ""), section.Line, section.EndLine)
}

// withLeftOut adds a step for each part of the plan that does work and is in no step: a phase
// beside phases that have tasks, or a section that changes a file. Lists of files only sum the steps up.
func (s *source) withLeftOut(steps []Step, doc *Doc) []Step {
	named := map[string]bool{}
	headed := len(steps) > 0
	for _, step := range steps {
		for _, ref := range doc.between(step.Line, step.EndLine) {
			named[path.Base(ref.Path)] = true
		}
		headed = headed && step.blocks[0].kind == heading
	}
	found, end, title := steps, 0, s.titleBlock()
	for _, section := range doc.Sections {
		h := section.heading
		meetsStep := slices.ContainsFunc(steps, func(step Step) bool { return section.Line <= step.EndLine && step.Line <= section.EndLine })
		if section.Line <= end || meetsStep || h == title || h.element != "" {
			continue
		}
		end = section.EndLine
		// Among headings that are steps, any change counts. Elsewhere it must be of a file that no step names.
		among := headed && section.Line > steps[0].Line
		repeatsSteps := len(steps) > 0 && changesWord.matches(section.name) && !among
		sumsUp := section.Role != NoRole || inventory.matches(section.name) || repeatsSteps
		if !isWork(h) || (sumsUp && !isNumbered(h)) {
			continue
		}
		listsWork := len(steps) > 0 && slices.ContainsFunc(s.within(section.Line, section.EndLine), func(b *block) bool {
			return b.item != nil && (b.item.list.Ordered || checkbox().MatchString(b.text))
		})
		changes := slices.ContainsFunc(doc.between(section.Line, section.EndLine), func(ref Reference) bool {
			sure := isNumbered(h) || listsWork || ref.Listed || ref.Assumed || ref.Intent == Create
			return ref.Intent.Changes() && !ref.Doubtful && sure && (among || !named[path.Base(ref.Path)])
		})
		isPatch := len(steps) > 0 && patchLine().MatchString(s.lines(section.Line, section.EndLine))
		isPart := isNumbered(h) || unnumberedTask.matches(h.label())
		if changes || isPatch || (isPart && (among || listsWork) && !section.Empty) {
			found = append(found, s.sectionStep(section))
		}
	}
	slices.SortStableFunc(found, func(a, b Step) int { return a.Line - b.Line })
	return found
}

// swallowed finds the headings of steps in code blocks that are not markdown, where a fence was left open.
func (s *source) swallowed(steps []Step) (lines []int) {
	for _, b := range s.blocks {
		if b.kind != fence || b.language == "markdown" || b.language == "md" || len(steps) == 0 {
			continue
		}
		for n, line := range strings.Split(b.text, "\n") {
			if strings.HasPrefix(line, "##") && isNumbered(&block{text: line}) {
				lines = append(lines, b.line+n)
			}
		}
	}
	return lines
}
