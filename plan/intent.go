package plan

import "strings"

// rule gives an intent to a file whose wording matches.
type rule struct {
	intent  Intent
	pattern phrasing
}

var (
	// marks follow a file.
	marks = []rule{
		{Absent, wording(`^\)?,? \(?(?:which )?(?:does(?: not|n't)(?: yet)? exist|do(?: not|n't) exist|is (?:missing|absent|not present)|(?:was|were|has been) (?:deleted|removed)|no longer exists|(?:was )?not found)|^(?:(?:,| and) F)* [^.;|]*\bbut (?:it |they |the )?(?:files? )?do(?:es)?(?: not|n't) exist`)},
		{Example, wording(`^,? \(?(?:only )?if (?:it )?(?:exists|present|any|needed)|^(?:, F)* \| <edit> if\b|^ \(?or (?:similar|equivalent|wherever)`)},
		{Create, wording(`^:? ?(?:[—|-] )?\((?:new|create[d]?|to (?:be )?created?)(?: file| module| directory)?(?:[),;:]| [—-])|^:? (?:[—|-] )?(?:new|create)(?: file\b| module\b|$| ?[—|:.,(-])|^ (?:will be|is|to be) (?:created|added|generated)|^ ?(?:[(—|:-] ?)?(?:を|は|을|를|파일을?)? ?<make-after>(?:$|[^\p{Han}]|作成|文件)`)},
		{Delete, wording(`^:? ?(?:[—|-] )?\((?:<drop>)(?: file)?\)|^:? [—|-] <drop>(?: (?:the |this |entire )*file\b| entirely|$| ?[|.(])`)},
		{Modify, wording(`^:? ?(?:[—|-] )?\((?:<edit>|existing)\b|^ \| <edit>\b`)},
		{Write, wording(`^:? ?(?:[—|-] )?\(?(?:new|create|generated|auto-generated)\b|^ \(?or (?:a )?new\b`)},
	}
	// labels open a line that gives files.
	labels = []rule{
		{Write, wording(`(?:^|\. |\| )(?:tests?|test files?|outputs?|produces|deliverables?|(?:create|add) ?(?:or|/) ?<edit>|<edit> ?(?:or|/) ?create): <files>$`)},
		{Create, wording(`(?:^|\. |\| |\d )(?:<make>(?: ?<file>)?|new|new files?|files? (?:to create|created)|files? \(new\))(?::| \|| —) ?<files>$`)},
		{Delete, wording(`(?:^|\. |\| )(?:<drop>(?: ?<file>)?|files? to <drop>)(?::| \|) ?<files>$`)},
		{Modify, wording(`(?:^|\. |\| )(?:<edit>(?: ?<file>)?|files? to <edit>|files? <edit>)(?::| \|) ?<files>$`)},
		{Touch, wording(`(?:^|\. |\| )(?:<file>|file\(s\))(?::| \|) ?<files>$`)},
	}
	// verbs come before a file in a sentence.
	verbs = []rule{
		{Example, wording(`\b(?:no|without(?: an?)?|not? (?:have|<make>)(?: an?)?|n't (?:have|<make>)(?: an?)?|no (?:existing|separate|new)|missing|lacks(?: an?)?|formerly|previously) <files>$`)},
		{Example, wording(`(?:\be\.g\.,?|\bfor example,?|\bexamples?:|\bsuch as|\bsomething like|\binstead of|\brather than|\bif(?: an?)?|\boptional(?:ly)?:?|\b(?:maybe|possibly|perhaps)|(?:\(|[^F] )or(?: an?)?) <files>$`)},
		{Mention, wording(`(?:\bnot|n't|\bnever|\bwithout|\bno need to) (?:<edit>|<drop>|touch|\w+ing)\b[^,.;:|F]*<files>$`)},
		// In "new helpers to F" it is not the file that is new.
		{Modify, wording(`\bnew(?: [-\w]+)? to <files>$`)},
		{Write, wording(`\bnew(?: [-\w]+)? (?:in|into) <files>$`)},
		{Mention, wording(`\bnew(?: [-\w]+)? (?:from|like|for|of|on|with|and|uses?|mirrors?|follows?) <files>$`)},
		{Create, wording(`(?:<make>|\bnew\b):? ?<nouns><files>$|\bnew(?: [-\w]+){1,2}(?::| at| named| called| \()? ?<files>$`)},
		{Create, wording(`\b(?:renam|mov|cop|split)\w* F (?:to|into|as) <files>$|F → $`)},
		{Delete, wording(`(?:<drop>|\brename|\bmove) ?<nouns>(?:old |unused |legacy )?<files>$`)},
		{Modify, editsIt},
		{Write, wording(`\b(?:write|implement|build|save|produces?|outputs?|emits?) <nouns><files>$`)},
		{Write, wording(`\b(?:extract|mov(?:e|ing)|split|copy|port|sav(?:e|ed)|writ(?:e|es|ten)|rename[d]?)\b(?:[^.;|]|\.\S)* (?:to|into|as|→) <nouns><files>$`)},
		{Write, wording(`\b(?:<make>|write|implement|define|build|put|place|set up|document)\b<clause> (?:in|at|under|as) <nouns><files>$|\b(?:create|generate|scaffold)\b<clause>[(:—] ?<files>$`)},
		{Write, wording(`\badd\b<clause>\b(?:tests?|cases?|coverage)\b<clause> ?to <files>$`)},
		{Modify, wording(`\b(?:add|append|insert|wire|register)\b<clause> (?:to|into) <nouns><files>$|\b(?:<edit>|<drop>|replace)\b<clause> (?:in|from) <files>$`)},
	}
	// editsIt has the file as the verb's own object.
	editsIt     = wording(`<edit> ?<nouns>(?:existing )?<files>$`)
	endsInPlace = wording(`\b(?:at|named|called|new) $`)
	// readsIt, like editsIt, takes the file to exist.
	readsIt = wording(`(?:<existing>|^(?:[\d.]+ )?read):? ?(?:(?:the|in|from|<kind>|<file>) ){0,2}<files>$|^<existing>: [^F]*$`)
	// verbsAfter follow their file, as in Japanese and Korean, and after "in F" in Chinese and Russian.
	verbsAfter = []rule{
		{Delete, wording(`^ ?(?:を|을|를|파일을?)? ?<drop>`)},
		{Modify, wording(`^ ?(?:を|을|를|파일을?)? ?<edit>`)},
		{Write, wording(`^ ?(?:\([^()]*\))? ?(?:に|へ|で|の|を|에|의|中|里|内|文件中)(?:[^F。]|$)*(?:<put>|<edit>|<drop>)|^ <put>`)},
	}
	putsIn = wording(`<put><clause>(?:到|至|в) ?(?:<file> )?$`)
	// lists head a list of files.
	lists = []rule{
		{Write, wording(`\b(?:create|new|added)\b.*\b(?:<edit>)\b|\b<edit>\b.*\b(?:create|new|added)\b|^(?:tests?|test files|tests to \w+|outputs?|deliverables|artifacts)$`)},
		{Create, wording(`\bnew (?:\w+ )?(?:files?|modules?|components?|packages?)\b|\bfiles? (?:to (?:be )?)?(?:created?|add(?:ed)?)\b|^(?:to )?(?:created?|new|added)(?: \w+)?$|\bcreate (?:the following|these)\b|^<make>(?: ?<file>)?$`)},
		{Delete, wording(`\bfiles? (?:to (?:be )?)?<drop>|^(?:to )?<drop>(?: files)?$`)},
		{Modify, wording(`\bfiles? (?:to (?:be )?)?(?:modif\w+|edit|update)|\b(?:modified|updated) files|^(?:modify|modified|update|edit)$`)},
		{Touch, wording(`^<file>$|^<changes-heading>$|\bfiles? (?:to (?:be )?)?(?:<edit>|touch(?:ed)?|affected)|(?:<edit>|affected) ?<file>|^<edit>$`)},
	}

	subject     = wording(`^(?:[\d.]+ )?(?:\| (?:[^|F]{0,24} \| ){0,2})?(?:[^\pL\s|]+ )?<files>$`)
	aboutPart   = wording(`^(?:'s| (?:to|from|in|into|as) | (?:import|entry|reference|dependency|usage|call|test|check|support|section|config)s?\b)`)
	movedAway   = wording(`^ (?:to|into|as|→) F`)
	newFileNote = wording(`^(?:change|action|status|type): (?:new|create)(?: (?:a |the |this )?(?:new )?(?:file|module)\b|$| ?[—.,;:(-])`)
)

func firstMatch(list []rule, text string) Intent {
	for _, r := range list {
		if r.pattern.matches(text) {
			return r.intent
		}
	}
	return Mention
}

// readIntent fills in what the wording around a file says of it.
func readIntent(ref *Reference, p phrase, t token, inList Intent) {
	before, after := p.before(t), p.after(t)
	ref.Intent, ref.Listed = intentOf(p, t, inList)
	if ref.Intent == Mention && strings.ContainsFunc(before+after, inOtherScript) {
		ref.Intent = firstMatch(verbsAfter, after)
		if ref.Intent == Mention && putsIn.matches(before) {
			ref.Intent = Write
		}
	}
	// In a sentence, a bare name such as config.yaml may be that of a file outside the repository.
	specific := IsSource(ref.Path) || strings.Contains(ref.Path, "/")
	switch ref.Intent {
	case Create:
		ref.Marked = ref.Listed || firstMatch(marks, after) == Create
	case Delete:
		ref.Assumed = ref.Listed
	case Modify:
		toldBefore := specific && ((editsIt.matches(before) && !endsInPlace.matches(before)) || readsIt.matches(before))
		ref.Assumed = ref.Listed || toldBefore || firstMatch(marks, after) == Modify
	case Mention, Write, Touch:
		ref.Assumed = specific && readsIt.matches(before)
	}
}

// intentOf reads the wording around a file. inList is what the list around it says of its entries.
func intentOf(p phrase, t token, inList Intent) (intent Intent, listed bool) {
	before, after := p.before(t), p.after(t)
	label := firstMatch(labels, before)
	listed = label != Mention
	if !listed && inList != Mention && t.at <= window && subject.matches(before) {
		label, listed = inList, true
	}
	if mark := firstMatch(marks, after); mark != Mention &&
		(mark != Write || label == Mention || label == Modify || label == Touch) {
		return mark, listed
	}
	if label == Touch && strings.HasPrefix(after, " or ") {
		return Example, true
	}
	if listed && !strings.HasPrefix(after, " → F") {
		return label, true
	}
	switch verb := firstMatch(verbs, before); {
	case verb == Delete && movedAway.matches(after), strings.HasPrefix(after, " → F") &&
		(listed || strings.Contains(before, "renam")):
		return Delete, listed
	case verb == Delete && aboutPart.matches(after):
		return Mention, false
	case verb == Create && aboutPart.matches(after) && !strings.Contains(after[:min(len(after), 6)], " in "):
		// "Add `x.log` to the ignore list" need not make a file.
		return Write, false
	case verb == Create && strings.HasSuffix(before, "F → ") && !strings.Contains(before, "renam") &&
		!strings.Contains(before, "mov") && strings.Count(p.text, "→") > 1:
		// A chain of arrows is a flow of calls.
		return Mention, false
	default:
		return verb, false
	}
}

// listIntent is what the nearest lead-in or heading says of the files listed under it.
func listIntent(b *block) Intent {
	if b.under != nil && b.under.element == "files" {
		return Touch
	}
	if b.kind == heading || (b.item != nil && b.item.first == b) || b.kind == row {
		for _, above := range []*block{b.intro, b.under} {
			if above == nil {
				continue
			}
			if intent := firstMatch(lists, above.label()); intent != Mention && (above.kind != row || intent == Create) {
				return intent
			}
		}
		// The workbench's own format has a heading for each component under Changes.
		if b.under != nil && b.under.under != nil && b.kind != heading && (b.item == nil || b.item.parent == nil) {
			if above := b.under.under.label(); roleOf(above) == ChangesRole {
				return firstMatch(lists, above)
			}
		}
	}
	return Mention
}

var changesWord = wording(`\bchanges\b|^<changes-heading>`)

// namesChange reports whether a heading is that of a step, or of one of the plan's changes.
func namesChange(h *block) bool {
	return stepPrefix.matches(h.label()) ||
		(h.under != nil && (changesWord.matches(h.under.label()) || roleOf(h.under.label()) == StepsRole))
}
