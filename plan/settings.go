package plan

import "strings"

// setting is what the headings and labels around a block make of the commands in it.
type setting struct {
	weight weight
	manual bool
}

var (
	manualWords    = wording(`<manual-heading>`)
	manualOpening  = wording(`^manual(?:ly)?(?: ?[:(—/-]|$)|\(manual`)
	automatedWords = wording(`<automated>`)
	asideWords     = wording(`<aside-heading>`)
	criteriaName   = wording(`^<criteria-heading>(?: ?[(—:-].*)?$`)
	criteriaLabel  = wording(`^<criteria-heading>`)
	verifyLabel    = wording(`^(?:<verification-heading>|<criteria-heading>)(?: ?\([^)]*\))?(?: ?:|$)`)
	verifyingStep  = wording(`<verifying-step>`)
	stepPrefix     = wording(`^(?:<task>|<phase>) ?[a-z]?[\d.]+ ?[:.—-]? ?`)
)

// isManual reports whether a heading or a label gives what is under it to a person.
func isManual(name string) bool {
	name = strings.TrimSpace(stepPrefix.without(name))
	return (manualWords.matches(name) || manualOpening.matches(name)) && !automatedWords.matches(name)
}

// isMixed reports whether a name lists something else before what is manual.
func isMixed(name string) bool {
	first, _, listed := strings.Cut(strings.NewReplacer(" and ", ",", " & ", ",", " + ", ",").Replace(name), ",")
	return listed && !isManual(first) && !strings.Contains(first, "manual")
}

// isLeadIn reports whether a paragraph only announces what follows it.
func (b *block) isLeadIn() bool {
	words := oneLine(b.text)
	bare := strings.TrimSpace(emphasis.Replace(words))
	return b.kind == paragraph && (strings.HasSuffix(bare, ":") || strings.HasSuffix(bare, "：") || b.isBold())
}

// isBold reports whether a paragraph is all in bold, and so stands for a heading.
func (b *block) isBold() bool {
	words := strings.TrimRight(oneLine(b.text), ":：")
	return strings.HasPrefix(words, "**") && strings.Index(words[2:], "**") == len(words)-4
}

// headingSetting is the setting of what stands directly under a heading.
func (s *source) headingSetting(h *block, outer setting, doc *Doc) setting {
	name, at := h.label(), outer
	role := roleOf(name)
	isStep := doc.stepAt(h.line) != nil && doc.stepAt(h.line).Line == h.line
	switch {
	case h == s.titleBlock() && role != VerificationRole:
		return at
	case role == VerificationRole || h.element == "verify" || (!doc.Own && criteriaName.matches(name)):
		at.weight = inVerification
	case outer.weight == inVerification:
	case doc.Own || role == RisksRole || role == QuestionsRole || h.element == "output" ||
		(!isStep && asideWords.matches(name)):
		at.weight = aside
	case outer.weight != aside && verifyingStep.matches(name) && role == NoRole:
		at.weight = inCheckingStep
	case isManual(name) && !isStep && outer.weight != aside:
		at.weight = inCheckingStep
	}
	// "Task 7: Integration and manual checks" has work in it too.
	if mixed := isStep && isManual(name) && isMixed(name); mixed {
		at.weight = min(at.weight, afterRun)
	} else {
		at.manual = at.manual || isManual(name)
	}
	return at
}

// settings gives each block its setting. In the workbench's own formats only the Verification section has commands.
func (s *source) settings(doc *Doc) []setting {
	all, under := make([]setting, len(s.blocks)), map[*block]setting{nil: {weight: inWork}}
	if doc.Own {
		under[nil] = setting{}
	}
	// A label for a person holds up to the next heading or the next label of its rank, or to the end of its item.
	var manualLabel, checkingLabel *block
	for i, b := range s.blocks {
		if b.kind == heading {
			under[b] = s.headingSetting(b, under[b.under], doc)
			manualLabel, checkingLabel = nil, nil
			continue
		}
		at, name := under[b.under], ""
		if b.kind == paragraph {
			name = b.label()
		}
		if manualLabel != nil && manualLabel.endsAt(b) {
			manualLabel = nil
		}
		if checkingLabel != nil && (checkingLabel.endsAt(b) || !checkingLabel.leadsTo(b, s.blocks[i-1])) {
			checkingLabel = nil
		}
		head, _, labelled := strings.Cut(name, ":")
		if manualLabel == nil && (b.isLeadIn() || (b.item != nil && len(b.code) == 0 && b.item.endLine > b.endLine)) &&
			isManual(name) {
			manualLabel = b
		}
		if checkingLabel == nil && verifyLabel.matches(name) && (labelled || b.isLeadIn()) {
			checkingLabel = b
		}
		at.manual = at.manual || manualLabel != nil || (labelled && len(head) < 40 && isManual(head))
		step := doc.stepAt(b.line)
		// Tasks that are listed under a heading such as "Validation" are still tasks.
		if at.weight == inVerification && step != nil && b.under != nil && b.under.line < step.Line && !doc.Own {
			at.weight = inCheckingStep
		}
		switch {
		case at.weight == aside:
		case checkingLabel != nil && (step == nil || !criteriaLabel.matches(checkingLabel.label())):
			at.weight = inVerification
		case checkingLabel != nil:
			at.weight = max(at.weight, afterRun)
		}
		if b.quoted && at.weight < inVerification {
			at.weight = aside
		}
		all[i] = at
	}
	return all
}

// endsAt reports whether a block lies past what a label holds.
func (b *block) endsAt(next *block) bool {
	if b.item != nil && (b.item.parent != nil || !b.isBold()) {
		return next.line > b.item.endLine
	}
	if next.kind != paragraph || (next.item != nil && (b.item == nil || next.item.parent != nil)) {
		return false
	}
	return (next.isBold() && b.isBold()) || (next.isLeadIn() && automatedWords.matches(next.label()))
}

// leadsTo reports whether a block is in the label's item, or in the list or the code right after it.
func (b *block) leadsTo(next, previous *block) bool {
	for lead := next.intro; lead != nil; lead = lead.intro {
		if lead == b {
			return true
		}
	}
	inItem := b.item != nil && next.line <= b.item.endLine
	ledIn := previous == b && b.isLeadIn() && (next.kind != paragraph || !next.isLeadIn())
	return inItem || ledIn
}
