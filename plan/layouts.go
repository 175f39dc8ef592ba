package plan

import (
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
			name := max(0, slices.IndexFunc(blocks, func(b *block) bool { return b.inElement("name") || b.inElement("action") }))
			steps = append(steps, s.step(oneLine(blocks[name].text), section.Line, section.EndLine))
		}
	}
	return steps
}

// headingSteps makes a step of each chosen section that is not within another.
func (s *source) headingSteps(sections []Section, chosen func(heading *block) bool) (steps []Step) {
	end := 0
	for i, section := range sections {
		// A plan may be titled "Phase 3: billing" and have steps of its own.
		isTitle := i == 0 && s.holdsAll
		if section.Line > end && !isTitle && chosen(section.heading) {
			end = section.EndLine
			steps = append(steps, s.sectionStep(section))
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

// openingSteps makes a step of each chosen paragraph, up to the next one or the next heading.
func (s *source) openingSteps(chosen func(*block) bool) (steps []Step) {
	var open *block
	for i, b := range s.blocks {
		opens := b.kind == paragraph && chosen(b)
		if open != nil && (opens || b.kind == heading) {
			steps, open = append(steps, s.stepFrom(open, s.blocks[i-1])), nil
		}
		if opens {
			open = b
		}
	}
	if open != nil {
		steps = append(steps, s.stepFrom(open, s.blocks[len(s.blocks)-1]))
	}
	return steps
}

func (s *source) stepFrom(first, last *block) Step {
	title, end := first.text, last.endLine
	if first.item == nil {
		title, _, _ = strings.Cut(title, "\n")
	}
	if last.kind == fence {
		end = min(end+1, len(s.lineStarts)-1) // its closing marks
	}
	return s.step(oneLine(title), first.line, end)
}

// labelledSteps reads items and paragraphs such as "**Step 1: parse**".
func (s *source) labelledSteps() []Step {
	return s.openingSteps(func(b *block) bool {
		isOuter := b.item == nil || (b.item.first == b && b.item.parent == nil && taskHeading.matches(b.label()))
		return isOuter && isNumbered(b) && isWork(b)
	})
}

// numberedTasks reads boxes with an id, such as T004, 2.1 or 3. One that does nothing but head 3.1 is no step itself.
func (s *source) numberedTasks() (steps []Step) {
	idOf := func(b *block) string {
		if m := taskID().FindStringSubmatch(b.text); m != nil && b.item != nil {
			return strings.TrimSpace(m[1])
		}
		return ""
	}
	// A list of checks may be numbered 1. and 2. too.
	all := s.openingSteps(func(b *block) bool {
		id := idOf(b)
		return id != "" && !b.within(isPutOff) && (isWork(b) || !strings.HasSuffix(id, "."))
	})
	for i, step := range all {
		heads := i+1 < len(all) && strings.HasPrefix(idOf(all[i+1].blocks[0]), strings.TrimSuffix(idOf(step.blocks[0]), ".")+".")
		// Kiro ends a task with its requirements, in italics.
		hasWork := slices.ContainsFunc(step.blocks[1:], func(b *block) bool { return !strings.HasPrefix(b.text, "_") })
		if !heads || hasWork {
			steps = append(steps, step)
		}
	}
	return steps
}

// stepsIn takes a section's numbered items, or else its subsections, or else its bullets.
func (s *source) stepsIn(section Section, all []Section) []Step {
	within := func(line int) bool { return section.Line < line && line <= section.EndLine }
	top := func(it *item) bool { return it.parent == nil && within(it.first.line) }
	steps := s.itemSteps(func(it *item) bool { return top(it) && it.list.Ordered && it.first.under == section.heading })
	if len(steps) == 0 {
		steps = s.headingSteps(all, func(h *block) bool { return within(h.line) && holdsWork(h) && roleOf(h.label()) == NoRole })
	}
	if len(steps) > 0 {
		return steps
	}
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

// changeSteps takes the subsections of the sections of changes if there are several, or else the items of the first.
func (s *source) changeSteps(doc *Doc) []Step {
	steps := s.headingSteps(doc.Sections, func(h *block) bool {
		return h.under != nil && h.under.under != nil && changesWord.matches(h.under.label()) && holdsWork(h)
	})
	if len(steps) > 1 {
		return steps
	}
	if section, ok := doc.Section(ChangesRole); ok && !doc.Own && len(s.longestList()) == 0 {
		return s.stepsIn(section, doc.Sections)
	}
	return nil
}

// longestList takes the longest numbered list of work. One in a subsection is a detail of that.
func (s *source) longestList() []Step {
	var longest *item
	title := s.titleBlock()
	for _, it := range s.items {
		isOuter := it.parent == nil && (it.first.under == nil || it.first.under.under == nil || it.first.under.under == title)
		if isOuter && it.list.Ordered && (longest == nil || it.list.Items > longest.list.Items) && isWork(it.first) {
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
			steps = append(steps, Step{Line: node.Line, EndLine: node.Line, Text: oneLine(todo.Content), Body: todo.Content, blocks: read(todo.Content).blocks})
		}
	}
	return steps
}
