package plan

import (
	"path"
	"slices"
	"strings"
)

// elementSteps makes a step of each <task>, under its <name>.
func (s *source) elementSteps(sections []Section) (steps []Step) {
	for _, section := range sections {
		if !isTask(section.heading.element) {
			continue
		}
		blocks := slices.DeleteFunc(slices.Clone(s.within(section.Line, section.EndLine)),
			func(b *block) bool { return b.kind != paragraph })
		if len(blocks) > 0 {
			name := max(0, slices.IndexFunc(blocks, func(b *block) bool { return b.inElement("name") }))
			steps = append(steps, s.step(oneLine(blocks[name].text), section.Line, section.EndLine))
		}
	}
	return steps
}

// numberedTasks reads boxes with an id, such as T004, 2.1 or 3. One that only heads 3.1 and 3.2 is no step itself.
func (s *source) numberedTasks() []Step {
	var tasks []*item
	for _, it := range s.items {
		if taskID().MatchString(it.first.text) &&
			(isWork(it.first) || !strings.Contains(it.first.text[:min(len(it.first.text), 8)], ". ")) {
			tasks = append(tasks, it)
		}
	}
	chosen := map[*item]bool{}
	for i, it := range tasks {
		heads := !subtaskID().MatchString(it.first.text) && i+1 < len(tasks) &&
			subtaskID().MatchString(tasks[i+1].first.text) &&
			digits().FindString(it.first.text) == digits().FindString(tasks[i+1].first.text)
		chosen[it] = !heads
	}
	steps := s.itemSteps(func(it *item) bool { return chosen[it] })
	// The text of a task may follow its box without being indented under it.
	for i := range steps {
		end := steps[i].EndLine
		for _, b := range s.within(end+1, len(s.lineStarts)) {
			opensOuterItem := b.item != nil && b.item.first == b && b.item.parent == nil
			if b.kind == heading || (opensOuterItem && checkbox().MatchString(b.text)) {
				break
			}
			if (i+1 == len(steps) && b.item == nil) || (i+1 < len(steps) && b.line >= steps[i+1].Line) {
				break
			}
			if b.item != nil {
				end = b.endLine
			}
		}
		steps[i] = s.step(steps[i].Text, steps[i].Line, end)
	}
	return steps
}

// rolloutSteps reads the steps of a plan that has them nowhere but in its order of rollout.
func (s *source) rolloutSteps(sections []Section) []Step {
	return s.headingSteps(sections, func(section Section) bool {
		above := section.heading.under
		return above != nil && strings.HasPrefix(above.label(), "rollout") &&
			(taskHeading.matches(section.name) || phaseHeading.matches(section.name))
	})
}

// changeSteps takes the subsections of the sections of changes, where several name a file.
func (s *source) changeSteps(doc *Doc) []Step {
	steps := s.headingSteps(doc.Sections, func(section Section) bool {
		above := section.heading.under
		return above != nil && above.under != nil && changesWord.matches(above.label()) && section.Role == NoRole &&
			isWork(section.heading)
	})
	return only(len(steps) > 1, steps)
}

var inventory = wording(`<inventory-heading>`)

// withLeftOut adds a step for each part of the plan that does work and is in no step: a phase
// beside phases that have tasks, or a section that changes a file. Lists of files only sum the steps up.
func (s *source) withLeftOut(steps []Step, doc *Doc) []Step {
	covered, named := map[int]bool{}, map[string]bool{}
	headed := len(steps) > 0
	for _, step := range steps {
		for line := step.Line; line <= step.EndLine; line++ {
			covered[line] = true
		}
		for _, ref := range doc.between(step.Line, step.EndLine) {
			named[path.Base(ref.Path)] = true
		}
		_, isHeading := slices.BinarySearchFunc(doc.Sections, step.Line,
			func(s Section, line int) int { return s.Line - line })
		headed = headed && isHeading
	}
	found := steps
	end := 0
	title := s.titleBlock()
	for _, section := range doc.Sections {
		if section.Line <= end || covered[section.Line] || section.heading == title || section.heading.element != "" {
			continue
		}
		if slices.ContainsFunc(steps, func(step Step) bool { return section.Line <= step.Line && step.Line <= section.EndLine }) {
			continue
		}
		end = section.EndLine
		isPhase := taskHeading.matches(section.name) || phaseHeading.matches(section.name)
		repeatsSteps := len(steps) > 0 && changesWord.matches(section.name) && (!headed || section.Line < steps[0].Line)
		isAside := asideWords.matches(section.name) || criteriaName.matches(section.name) || isManual(section.name)
		isOther := section.Role != NoRole || inventory.matches(section.name) || repeatsSteps || isAside
		if !isWork(section.heading) || (isOther && !isPhase) {
			continue
		}
		// Among headings that are steps, any change counts. Elsewhere it must be of a file that no step names.
		among := headed && section.Line > steps[0].Line
		changes := slices.ContainsFunc(doc.between(section.Line, section.EndLine), func(ref Reference) bool {
			sure := ref.Listed || ref.Assumed || ref.Intent == Create
			return ref.Intent.Changes() && !ref.Doubtful && (isPhase || sure) && (among || !named[path.Base(ref.Path)])
		})
		if changes || (isPhase && among && !section.Empty) {
			found = append(found, s.step(numbering().ReplaceAllString(section.Title, ""), section.Line, section.EndLine))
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
			name := strings.ToLower(strings.TrimLeft(line, "# "))
			if strings.HasPrefix(line, "##") && (taskHeading.matches(name) || phaseHeading.matches(name)) {
				lines = append(lines, b.line+n)
			}
		}
	}
	return lines
}
