package plan

import (
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	// namedBefore is "`Sum()` in `total.go`" and "`Sum` (`total.go:42`)".
	namedBefore = wording(`(S<symbols>)(?: <kind>)?(?: ?\((?:see |in |at |from |defined in )?|,? (?:(?:is |are )?(?:already )?(?:defined|declared|implemented|exported|located|lives) )?(?:in|from|at) | [—@-] |: | |)$`)
	// namedAfter is "`total.go:42` — `Sum`" and "`total.go`'s `Sum`".
	namedAfter = wording(`^(?: \(L\)|,? L)?(?: ?[—-]+ ?|: | \(|'s | \| | | (?:defines|exports|declares|already (?:has|defines|exports|provides)) | ?<within> ?|, (?:<edit>|<drop>|rename|replace|reuse) )(?:the |existing |function |func |method |class |struct |type )*(S<symbols>)`)
	// proposes is wording that brings a name into being.
	proposes = wording(`(?:\b(?:<make>|new|defin(?:e|ing)|implement|extract|expose|export|declare|write|needs?|gains?|insert|register)\b(?:[^.;|(]|\.\S)*|(?:\brenam\w+|\breplac\w+)\b<clause> (?:to|with|as) |→ |\b(?:no|not have|without|missing|lacks|as|named|called) |[^\x00-\x7f](?:<put>|<make>)[^F。]*|^(?:<put>|<make>)[^\x00-\x7f]*[ :]*)$`)
	// surrounds is wording that names existing code within a sentence about new code.
	surrounds  = wording(`\b(?:to|in|into|inside|within|after|before|above|below|beside|from|on|of|like|using|uses?|via|reus\w+|calls?|calling|existing|mirroring|matching|following|next to)(?: the| a)?(?: existing)? (?:S(?:,|,? and) )*$`)
	newMark    = wording(`^(?: <kind>)? ?(?:\(new\b|— new\b| (?:does not|doesn't) exist| is (?:missing|new|not)\b)|^[^F。]{0,40}(?:を|을|를) ?(?:<put>|<make-after>)`)
	markedNew  = wording(`^(?: <kind>)? ?\((?:new\b|<make-after>)`)
	reuses     = wording(`\breus(?:e|es|ing)\b|\b(?:defined|declared|exported|implemented) (?:in|at|from) $`)
	takesAway  = wording(`\b(?:<drop>|import|move|call|use|set|pass|return)s? (?:the )?$`)
	putsToUse  = wording(`\b(?:import|call|use|using|with|via|set|pass|return|throw|raise) $`)
	isLowerRun = text.NewPattern(`^[a-z]+$`)
)

// isProposed reports whether the wording around a symbol says that it does not exist yet.
func isProposed(p phrase, t token) bool {
	before := p.before(t)
	if p.own {
		before = before[strings.LastIndexAny(before, "F:")+1:]
	}
	return newMark.matches(p.after(t)) ||
		(proposes.matches(before) && (!surrounds.matches(before) || strings.Contains(before, "renam")))
}

// isNew reports whether a symbol need not exist. In the workbench's own formats only a mark says so.
func (p phrase) isNew(t token) bool {
	if p.own {
		return markedNew.matches(p.after(t))
	}
	return isProposed(p, t)
}

// tie gives the file or line at index i the symbols that the wording ties to it.
func (p phrase) tie(i int, taken map[int]bool) (symbols []Symbol) {
	t := p.tokens[i]
	before, after := p.before(t), p.after(t)
	collect := func(from, to int, firm, defined bool) {
		for j := max(0, i-window); j < min(len(p.tokens), i+window); j++ {
			s := p.tokens[j]
			if s.kind != symbolToken || s.at < from || s.at >= to || taken[j] || p.isNew(s) {
				continue
			}
			taken[j] = true
			// A plain word may be a value or a key, unless it is written as a call.
			plain := isLowerRun().MatchString(s.symbol.Name) && s.end-s.start == len(s.symbol.Name)
			s.symbol.Firm, s.symbol.Defined = firm && (!plain || defined), defined
			s.symbol.Proposed = p.own && isProposed(p, s)
			symbols = append(symbols, s.symbol)
		}
	}
	hasLine := len(t.ref.Lines) > 0
	if i > 0 && p.tokens[i-1].kind != fileToken {
		if m := namedBefore.find(before); m != nil {
			start := t.at - len(before)
			defined := reuses.matches(before)
			// "Call `Sum()` in `main.go`" says where the name will be used.
			if hasLine || defined || strings.HasSuffix(before, " from ") || !takesAway.matches(before[:m[2]]) {
				mayBeAdded := !p.own && !defined && strings.HasSuffix(before, " in ") && putsToUse.matches(before[:m[2]])
				collect(start+m[2], start+m[3], !mayBeAdded, defined)
			}
		}
	}
	if m := namedAfter.find(after); m != nil && len(symbols) == 0 {
		// In "`a.go`: `Sum` in `b.go`" the name belongs to the second file.
		otherCell := strings.Contains(after[:m[2]], "|") && !strings.HasSuffix(before, "| ")
		if !otherCell && !belongsToNext.matches(after[m[3]:]) {
			joint := after[:m[2]]
			// In "Create F like F — S" the name may be either file's.
			second := !hasLine && strings.Contains(joint, "—") && strings.Contains(before, "F")
			if second || (strings.HasPrefix(joint, ",") && !strings.HasSuffix(before, "in ")) {
				return symbols
			}
			isStated := hasLine || strings.ContainsAny(joint, "L'") || strings.HasSuffix(joint, "es ") || strings.Contains(joint, "already")
			describes := p.own && strings.ContainsAny(joint, "—-")
			collect(t.at+1+m[2], t.at+1+m[3], isStated || describes, false)
		}
	}
	return symbols
}

var (
	belongsToNext  = wording(`^(?: <kind>)?(?: \(| (?:in|from|at) )F`)
	calledExisting = wording(`<existing>:? ?(?:(?:the|existing|<kind>) )*(?:S(?:,|,? and) )*$`)
)

// noteExisting keeps the names that no sentence ties to a file, and that the plan calls existing.
func (c *collector) noteExisting(p phrase, taken map[int]bool) {
	for i, t := range p.tokens {
		if t.kind == symbolToken && !taken[i] && calledExisting.matches(p.before(t)) && !markedNew.matches(p.after(t)) {
			t.symbol.PlanLine = c.lineAt(t.start)
			c.doc.Existing = append(c.doc.Existing, t.symbol)
		}
	}
}
