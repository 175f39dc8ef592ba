package plan

import "strings"

// zone is what the headings and labels around a block make of the commands in it.
type zone int

const (
	// aside is a place whose commands are not the plan's own.
	aside zone = iota
	// inWork is among the steps. The tests and builds that it asks for are run.
	inWork
	// inCheckingStep is a step that is named for verifying. Its other commands are listed.
	inCheckingStep
	// inVerification is a section or a label for the purpose. Any command that stands alone is run.
	inVerification
)

// site is where a block stands. What is manual is left to a person.
type site struct {
	zone   zone
	manual bool
}

var (
	manualWords    = wording(`<manual-heading>|^manual(?:ly)?(?: ?[:(—/-]|$)|\(manual`)
	automatedWords = wording(`<automated>`)
	asideWords     = wording(`<aside-heading>`)
	criteriaName   = wording(`^<criteria-heading>(?: ?[(—:-].*)?$`)
	verifyLabel    = wording(`^(?:<verification-heading>|<criteria-heading>)(?: ?\([^)]*\))?$`)
	verifyingStep  = wording(`<verifying-step>`)
	stepPrefix     = wording(`^(?:<task>|<phase>) ?[a-z]?[\d.]+ ?[:.—-]? ?`)
	namesSeveral   = wording(`(?:,| and| &| \+) `)
)

// isManual reports whether a heading or a label gives what is under it to a person.
func isManual(name string) bool {
	return manualWords.matches(strings.TrimSpace(stepPrefix.without(name))) && !automatedWords.matches(name)
}

// isLeadIn reports whether a paragraph only announces what follows it.
func (b *block) isLeadIn() bool {
	words := strings.TrimSpace(emphasis.Replace(b.text))
	return b.kind == paragraph && (strings.HasSuffix(words, ":") || strings.HasSuffix(words, "：") || b.isBold())
}

// isBold reports whether a paragraph is all in bold, and so stands for a heading.
func (b *block) isBold() bool {
	words := strings.TrimRight(oneLine(b.text), ":：")
	return strings.HasPrefix(words, "**") && strings.Index(words[2:], "**") == len(words)-4
}

// under is the site of what stands directly under a heading within this site.
func (at site) under(h *block, doc *Doc) site {
	name, step := h.label(), doc.stepAt(h.line)
	switch role := roleOf(name); {
	case step != nil && step.Line == h.line && !doc.Own:
		// "Task 7: Integration and manual checks" has work in it too.
		at = site{zone: inWork, manual: isManual(name) && !namesSeveral.matches(name)}
		if verifyingStep.matches(name) {
			at.zone = inCheckingStep
		}
		return at
	case at.zone == aside && !doc.Own:
	case role == VerificationRole || h.element == "verify" || (!doc.Own && criteriaName.matches(name)):
		at.zone = inVerification
	case at.zone == inVerification:
		at.manual = at.manual || asideWords.matches(name)
	case doc.Own || isAside(h):
		at.zone = aside
	case verifyingStep.matches(name) || isManual(name):
		at.zone = inCheckingStep
	}
	at.manual = at.manual || isManual(name)
	return at
}

// labelled is this site as the label with which a paragraph opens changes it.
func (at site) labelled(b *block) site {
	if b == nil || b.kind != paragraph || at.zone == aside {
		return at
	}
	label, _, hasColon := strings.Cut(b.label(), ":")
	headsList := b.item != nil && len(b.code) == 0 && b.item.endLine > b.endLine
	if b.isLeadIn() || headsList || (hasColon && len(label) < 40) {
		at.manual = at.manual || isManual(label)
		if verifyLabel.matches(label) {
			at.zone = inVerification
		}
	}
	return at
}

// sites gives each block its site. In the workbench's own formats only the Verification section has commands.
func (s *source) sites(doc *Doc) []site {
	all, under := make([]site, len(s.blocks)), map[*block]site{nil: {zone: inWork}}
	if doc.Own {
		under[nil] = site{}
	}
	title := s.titleBlock()
	var standing *block // a paragraph in bold holds up to the next one, or the next heading or step
	for i, b := range s.blocks {
		step := doc.stepAt(b.line)
		opensBold := b.kind == paragraph && strings.HasPrefix(b.text, "**") && (b.item == nil || b.item.first != b)
		if b.kind == heading || opensBold || (step != nil && step.Line == b.line) {
			standing = nil
		}
		at := under[b.under]
		if b.kind == heading {
			if b != title || roleOf(b.label()) == VerificationRole {
				at = at.under(b, doc)
			}
			under[b] = at
			continue
		}
		if opensBold && b.isBold() {
			standing = b
		}
		// Tasks that are listed under a heading such as "Validation" are still tasks.
		if at.zone == inVerification && step != nil && b.under != nil && b.under.line < step.Line && !doc.Own {
			at.zone = inCheckingStep
		}
		at = at.labelled(standing)
		for above := b; above != nil; above = above.intro {
			at = at.labelled(above)
		}
		if b.quoted && at.zone < inVerification {
			at.zone = aside
		}
		all[i] = at
	}
	return all
}
