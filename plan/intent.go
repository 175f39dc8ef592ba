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
		{Absent, wording(`^\)?,? \(?(?:which )?(?:do(?:es)?(?: not|n't)(?: yet)? exist|is (?:missing|absent)|(?:was|were|has been) (?:deleted|removed)|no longer exists)`)},
		{Create, wording(`^:? ?(?:[—|-] )?\((?:new|create[d]?|to (?:be )?created?)(?: file| module| directory)?(?:[),;:]| [—-])|^:? (?:[—|-] )?(?:new|create)(?: file\b| module\b|$| ?[—|:.,(-])|^ ?(?:[(—|:-] ?)?(?:を|は|을|를|파일을?)? ?<make-after>(?:$|[^\p{Han}]|作成|文件)`)},
		{Delete, wording(`^:? ?(?:[—|-] )?\((?:<drop>)(?: file)?\)|^:? [—|-] <drop>(?: (?:the |this |entire )*file\b| entirely|$| ?[|.(])`)},
		{Modify, wording(`^:? ?(?:[—|-] )?\((?:<edit>|existing)\b|^ \| <edit>\b`)},
	}
	// labels open a line that gives files.
	labels = []rule{
		{Write, wording(`(?:^|\. |\| )(?:<file>|file\(s\)|(?:create|add) ?(?:or|/) ?<edit>|<edit> ?(?:or|/) ?create)(?::| \|) ?<files>$`)},
		{Create, wording(`(?:^|\. |\| |\d )(?:<make>(?: ?<file>)?|new|new files?|files? (?:to create|created)|files? \(new\))(?::| \|| —) ?<files>$`)},
		{Delete, wording(`(?:^|\. |\| )(?:<drop>(?: ?<file>)?|files? to <drop>)(?::| \|) ?<files>$`)},
		{Modify, wording(`(?:^|\. |\| )(?:<edit>(?: ?<file>)?|files? to <edit>|files? <edit>)(?::| \|) ?<files>$`)},
	}
	// lists head a list of files.
	lists = []rule{
		{Write, wording(`\b(?:create|new|added)\b.*<edit>|<edit>.*\b(?:create|new|added)\b`)},
		{Create, wording(`\bnew (?:\w+ )?(?:files?|modules?|components?|packages?)\b|\bfiles? (?:to (?:be )?)?(?:created?|add(?:ed)?)\b|^(?:to )?(?:created?|new|added)(?: \w+)?$|\bcreate (?:the following|these)\b|^<make>(?: ?<file>)?$`)},
		{Delete, wording(`\bfiles? (?:to (?:be )?)?<drop>|^(?:to )?<drop>(?: files)?$`)},
		{Modify, wording(`\bfiles? (?:to (?:be )?)?(?:modif\w+|edit|update)|\b(?:modified|updated) files|^(?:modify|modified|update|edit)$`)},
		{Write, wording(`^<file>$|^<changes-heading>$|\bfiles? (?:to (?:be )?)?(?:<edit>|touch(?:ed)?|affected)|(?:<edit>|affected) ?<file>|^(?:<edit>|test files|tests to \w+|deliverables)$`)},
	}
	// verbs come before a file in a sentence. They only tell which files change, and never that one exists.
	verbs = []rule{
		{Mention, wording(`(?:\bnot|n't|\bnever|\bwithout|\bno need to) (?:<edit>|<drop>|<make>|touch|\w+ing)\b[^,.;:|F]*<files>$|(?:\b(?:e\.g\.,?|such as|like|as in|pattern (?:in|from)|see:?)|, as) <files>$`)},
		{Create, wording(`(?:<make>|\bnew\b):? ?<nouns><files>$|\b(?:renam|mov|cop|split)\w* (?:the )?F (?:<noun> )?(?:to|into|as|→) <files>$|(?:^F|\brenam\w+ \|) → $`)},
		{Delete, wording(`(?:<drop>|\brename|\bmove) ?<nouns>(?:old |unused |legacy )?<files>$`)},
		{Modify, wording(`<edit> ?<nouns>(?:existing )?<files>$|(?:<edit>|<drop>|^make S)<clause> (?:in|from) <files>$|\badd\b<clause> to <files>$`)},
		{Write, wording(`(?:<make>|<put>|\bnew\b)(?:<clause>(?: (?:in|at|under|as|to|into)|:|到|至|в))? ?<nouns><files>$|(?:^|\. |\| )(?:tests?|test files?|outputs?): <files>$|^(?:[\d.]+ )?in $|\b(?:will (?:live|go) in|(?:name|call) it) $`)},
	}
	// verbsAfter follow their file, as in Japanese and Korean, and after "in F" in Chinese and Russian.
	verbsAfter = []rule{
		{Delete, wording(`^ ?(?:を|을|를|파일을?)? ?<drop>`)},
		{Write, wording(`^ ?(?:を|을|를|파일을?)? ?<edit>|^ ?(?:\([^()]*\))? ?(?:に|へ|で|の|を|에|의|中|里|内|文件中)[^F。]*(?:<put>|<edit>|<drop>)|^ <put>`)},
	}

	subject = wording(`^(?:[\d.]+ )?(?:\| (?:[^|F]{0,24} \| ){0,2})?(?:[^\pL\s|]+ )?<files>$`)
	// saysItExists is a label without its colon, or the word "existing" right before a file.
	saysItExists  = wording(`^(?:t?[\d.]+ )?<edit> ?<files>$|<existing>:? ?(?:(?:the|in|from|<kind>|<file>) ){0,2}<files>$|^<existing>: [^F]*$`)
	deniesIt      = wording(`\b(?:no|not|any|if|whether) (?:\w+ ){0,2}existing [^.;]*$`)
	mayBeAbsent   = wording(`^[^F]*(?:\bor (?:\w+ ){0,2}(?:create|new)\b|\bcreate (?:it|if|one)\b|\bif (?:it |they )?(?:\S+ )?(?:exists?|absent|missing|present|needed|any)\b)|^ \| (?:add|new) [^|]*\btests?\b`)
	hedge         = wording(`^ \(?or (?:similar|equivalent|wherever)`)
	notInThisTree = wording(`\b(?:stdlib|standard library|upstream)\b<clause>$|\b(?:old|former) $`)
	mustChange    = wording(`^(?: (?:file |also )?(?:needs (?:to|an?|[SC])|gets an?|gains|should (?:also )?(?:<make>|<put>|expose|be <edit>))|: <drop> the)\b`)
	aboutPart     = wording(`^(?:'s| (?:to|from|in|into|as) [^F]| (?:import|entry|reference|dependency|usage|call|test|check|support|section|config)s?\b)`)
	newFileNote   = wording(`^(?:change|action|status|type): (?:new|create)(?: (?:a |the |this )?(?:new )?(?:file|module)\b|$| ?[—.,;:(-])`)
)

func firstMatch(list []rule, text string) Intent {
	for _, r := range list {
		if r.pattern.matches(text) {
			return r.intent
		}
	}
	return Mention
}

// readIntent fills in what the plan says of a file: by a mark after it, a label or a list, or else a verb.
// inList is what the list around it says of its entries.
func readIntent(ref *Reference, p phrase, t token, inList Intent) {
	before, after := p.before(t), p.after(t)
	label, mark := firstMatch(labels, before), firstMatch(marks, after)
	if label == Mention && t.at <= window && subject.matches(before) {
		label = inList
	}
	ref.Listed, ref.Hedged = label != Mention, hedge.matches(after) || (len(ref.Lines) > 0 && notInThisTree.matches(before))
	switch {
	case mark != Mention:
		ref.Intent = mark
	case ref.Listed && strings.HasPrefix(after, " → F"):
		ref.Intent = Delete
	case ref.Listed:
		ref.Intent = label
	default:
		ref.Intent = verbOf(strings.TrimPrefix(before, "change: "), after) // that label is no verb
		if ref.Intent == Mention && !p.own && mustChange.matches(after) {
			ref.Intent = Modify
		}
	}
	stated := ref.Listed || mark != Mention
	// In a sentence, a bare name such as config.yaml may be that of a file outside the repository.
	specific := IsSource(ref.Path) || strings.Contains(ref.Path, "/")
	ref.Marked = stated && ref.Intent == Create
	isSaid := specific && saysItExists.matches(before) && !deniesIt.matches(before)
	ref.Assumed = (stated && (ref.Intent == Modify || ref.Intent == Delete)) || isSaid
	if ref.Intent == Modify && mayBeAbsent.matches(after) {
		ref.Intent, ref.Assumed = Write, false
	}
}

func verbOf(before, after string) Intent {
	switch verb := firstMatch(verbs, before); {
	case verb == Mention && strings.ContainsFunc(after, inOtherScript):
		return firstMatch(verbsAfter, after)
	case verb == Delete && aboutPart.matches(after):
		return Mention
	case verb == Create && aboutPart.matches(after):
		return Write // "Add `x.log` to the ignore list" need not make a file
	default:
		return verb
	}
}

// listIntent is what the nearest lead-in or heading says of the files that a block opens with.
func listIntent(b *block) Intent {
	if b.under == nil && b.intro == nil {
		return Mention
	}
	if b.kind == heading || b.kind == row || (b.item != nil && b.item.first == b) {
		for _, above := range []*block{b.intro, b.under} {
			if above == nil {
				continue
			}
			if intent := firstMatch(lists, above.label()); intent != Mention && (above.kind != row || intent == Create) {
				return intent
			}
		}
	}
	if b.under == nil || b.kind == heading || (b.item != nil && b.item.parent != nil) {
		return Mention
	}
	// Under Changes there is a heading for each component.
	if above := b.under.under; above != nil && roleOf(above.label()) == ChangesRole && (b.item != nil || b.kind == row) {
		return firstMatch(lists, above.label())
	}
	// A paragraph that opens with a file, in a numbered part of the work, is about the change to it.
	isPart := isNumbered(b.under) || numbering().MatchString(b.under.text)
	if b.kind == paragraph && b.item == nil && isPart && holdsWork(b.under) && !inventory.matches(b.under.label()) {
		return Write
	}
	return Mention
}

// namesChange reports whether a block is a <files> element's, or the heading of a step or of one of the plan's changes.
func namesChange(b *block) bool {
	if b.kind != heading {
		return b.under != nil && b.under.element == "files"
	}
	return stepPrefix.matches(b.label()) ||
		(b.under != nil && (changesWord.matches(b.under.label()) || roleOf(b.under.label()) == StepsRole))
}
