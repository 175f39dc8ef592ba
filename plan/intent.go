package plan

import (
	"regexp"
	"strings"
	"sync"
)

// rule gives an intent to a file whose wording matches.
type rule struct {
	intent  Intent
	pattern phrasing
}

// shorthands are the parts that patterns over phrases share.
var shorthands = strings.NewReplacer(
	// A clause goes on to the end of its sentence.
	"<clause>", `(?:[^.;|F]|\.\S)*`,
	"<files>", `(?:F(?: \([^()]*\))?(?:,|,? and|,? or| \+| &| /) )*`,
	"<symbols>", `(?:(?:,|,? and|,? or| vs\.?| \+| &| ?/) ?[SC])*`,
	"<make>", `(?:creat(?:e[sd]?|ing)|add(?:s|ing)?|introduc(?:e|es|ing)|generat(?:e[sd]?|ing)|scaffold)`,
	"<edit>", `(?:modify|modified|update[sd]?|edit|change[sd]?|extend|refactor|rewrite|patch|fix)`,
	"<drop>", `(?:delete[sd]?|remove[sd]?|drop)`,
	"<noun>", `(?:(?:a|an|the|new|one|two|empty|shared|small|dedicated|test|unit|config|helper|source|migration|files?|modules?|packages?|components?|scripts?|folders?|director(?:y|ies)|page|route|named|called|at) )*`,
	"<kind>", `(?: (?:function|func|method|struct|class|type|interface|enum|trait|constant|const|variable|field|helper|hook|component|handler|test|macro|system|middleware|action|pattern)s?)?`,
)

// phrasing is a pattern over phrases. These are large, and most commands read no
// plan, so each is compiled when it is first used.
type phrasing func() *regexp.Regexp

func wording(pattern string) phrasing {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(shorthands.Replace(pattern)) })
}

func (p phrasing) matches(s string) bool { return p().MatchString(s) }

var (
	// marks follow a file.
	marks = []rule{
		{Absent, wording(`^\)?,? \(?(?:which )?(?:does(?: not|n't)(?: yet)? exist|do(?: not|n't) exist|is (?:missing|absent|not present)|(?:was|were|has been) (?:deleted|removed)|no longer exists|(?:was )?not found|if (?:it )?(?:exists|present|any))|^(?:(?:,| and) F)* [^.;|]*\bbut (?:it |they |the )?(?:files? )?do(?:es)?(?: not|n't) exist`)},
		{Create, wording(`^:? ?(?:[—|-] )?\((?:new|create[d]?|to (?:be )?created?)(?: file| module| directory)?(?:[),;:]| [—-])|^:? (?:[—|-] )?(?:new|create)(?: file\b| module\b|$| ?[—|:.,(-])|^ (?:will be|is|to be) (?:created|added|generated)|^ ?\((?:新建|新增|新規)`)},
		{Delete, wording(`^:? ?(?:[—|-] )?\((?:<drop>)(?: file)?\)|^:? [—|-] <drop>(?: (?:the |this |entire )*file\b| entirely|$| ?[|.(])`)},
		{Modify, wording(`^:? ?(?:[—|-] )?\((?:<edit>|existing)\b|^ \| <edit>\b`)},
		{Write, wording(`^:? ?(?:[—|-] )?\(?(?:new|create|generated|auto-generated)\b|^ \(?or (?:a )?new\b`)},
	}
	// labels open a line that gives files.
	labels = []rule{
		{Write, wording(`(?:^|\. |\| )(?:tests?|test files?|outputs?|produces|deliverables?|(?:create|add) ?(?:or|/) ?<edit>|<edit> ?(?:or|/) ?create): <files>$`)},
		{Create, wording(`(?:^|\. |\| |\d )(?:create[ds]?|add|new|new files?|files? (?:to create|created)|files? \(new\)|新建|新增)(?::| \|| —) <files>$`)},
		{Delete, wording(`(?:^|\. |\| )(?:<drop>|files? to <drop>)(?::| \|) <files>$`)},
		{Modify, wording(`(?:^|\. |\| )(?:<edit>|files? to <edit>|files? <edit>|修改)(?::| \|) <files>$`)},
		{Touch, wording(`(?:^|\. |\| )(?:files?|file\(s\))(?::| \|) <files>$`)},
	}
	// verbs come before a file in a sentence.
	verbs = []rule{
		{Absent, wording(`\b(?:no|without(?: an?)?|not? (?:have|<make>)(?: an?)?|n't (?:have|<make>)(?: an?)?|no (?:existing|separate|new)|missing|lacks(?: an?)?|formerly|previously) <files>$`)},
		{Example, wording(`(?:\be\.g\.,?|\bfor example,?|\bexamples?:|\bsuch as|\bsomething like|\binstead of|\brather than|\bif(?: an?)?|\boptional(?:ly)?:?|\b(?:maybe|possibly|perhaps)|(?:\(|[^F] )or(?: an?)?) <files>$`)},
		{Mention, wording(`(?:\bnot|n't|\bnever|\bwithout|\bno need to) (?:<edit>|<drop>|touch|\w+ing)\b[^,.;:|F]*<files>$`)},
		// In "new helpers to F" it is not the file that is new.
		{Modify, wording(`\bnew(?: [-\w]+)? to <files>$`)},
		{Write, wording(`\bnew(?: [-\w]+)? (?:in|into) <files>$`)},
		{Mention, wording(`\bnew(?: [-\w]+)? (?:from|like|for|of|on|with|and|uses?|mirrors?|follows?) <files>$`)},
		{Create, wording(`\b(?:<make>|new):? <noun><files>$|\bnew(?: [-\w]+){1,2}(?::| at| named| called| \()? ?<files>$|(?:新建|新增|创建) ?$`)},
		{Create, wording(`\b(?:renam|mov|cop|split)\w* F (?:to|into|as) <files>$|F → $`)},
		{Delete, wording(`\b(?:<drop>|rename|move) <noun>(?:old |unused |legacy )?<files>$`)},
		{Modify, wording(`\b<edit> <noun>(?:existing )?<files>$`)},
		{Write, wording(`\b(?:write|implement|build|save|produces?|outputs?|emits?) <noun><files>$`)},
		{Write, wording(`\b(?:extract|mov(?:e|ing)|split|copy|port|sav(?:e|ed)|writ(?:e|es|ten)|rename[d]?)\b(?:[^.;|]|\.\S)* (?:to|into|as|→) <noun><files>$`)},
		{Write, wording(`\b(?:<make>|write|implement|define|build|put|place|set up|document)\b<clause> (?:in|at|under|as) <noun><files>$|\b(?:create|generate|scaffold)\b<clause>[(:—] ?<files>$`)},
		{Write, wording(`\badd\b<clause>\b(?:tests?|cases?|coverage)\b<clause> ?to <files>$`)},
		{Modify, wording(`\b(?:add|append|insert|wire|register)\b<clause> (?:to|into) <noun><files>$|\b(?:<edit>|<drop>|replace)\b<clause> (?:in|from) <files>$`)},
	}
	// lists head a list of files.
	lists = []rule{
		{Write, wording(`\b(?:create|new|added)\b.*\b(?:<edit>)\b|\b<edit>\b.*\b(?:create|new|added)\b|^(?:tests?|test files|tests to \w+|outputs?|deliverables|artifacts)$`)},
		{Create, wording(`\bnew (?:\w+ )?(?:files?|modules?|components?|packages?)\b|\bfiles? (?:to (?:be )?)?(?:created?|add(?:ed)?)\b|^(?:to )?(?:created?|new|added)(?: \w+)?$|\bcreate (?:the following|these)\b`)},
		{Delete, wording(`\bfiles? (?:to (?:be )?)?<drop>|^(?:to )?<drop>(?: files)?$`)},
		{Modify, wording(`\bfiles? (?:to (?:be )?)?(?:<edit>|touch(?:ed)?|affected)|\b(?:<edit>|affected) files|^(?:<edit>|(?:proposed|file|code) changes|changes required)$`)},
		{Touch, wording(`^files?$`)},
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

// intentOf reads the wording around a file. inList is what the list around it says of its entries.
func intentOf(p phrase, t token, inList Intent) (intent Intent, listed bool) {
	before, after := p.before(t), p.after(t)
	label := firstMatch(labels, before)
	listed = label != Mention
	if !listed && inList != Mention && t.at <= window && subject.matches(before) {
		label, listed = inList, true
	}
	if mark := firstMatch(marks, after); mark != Mention && (mark != Write || label == Mention || label == Modify || label == Touch) {
		return mark, listed
	}
	if label == Touch && strings.HasPrefix(after, " or ") {
		return Example, true
	}
	if listed && !strings.HasPrefix(after, " → F") {
		return label, true
	}
	switch verb := firstMatch(verbs, before); {
	case verb == Delete && movedAway.matches(after), strings.HasPrefix(after, " → F") && (listed || strings.Contains(before, "renam")):
		return Delete, listed
	case verb == Delete && aboutPart.matches(after):
		return Mention, false
	case verb == Create && aboutPart.matches(after) && !strings.Contains(after[:min(len(after), 6)], " in "):
		// "Add `x.log` to the ignore list" need not make a file.
		return Write, false
	case verb == Create && strings.HasSuffix(before, "F → ") && !strings.Contains(before, "renam") && !strings.Contains(before, "mov") && strings.Count(p.text, "→") > 1:
		// A chain of arrows is a flow of calls.
		return Mention, false
	default:
		return verb, false
	}
}

// listIntent is what the nearest lead-in or heading says of the files listed under it.
func listIntent(b *block) Intent {
	if b.kind == heading || b.item != nil && b.item.first == b || b.kind == row {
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
