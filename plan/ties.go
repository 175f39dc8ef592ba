package plan

import (
	"strings"

	"ultraplan/plan/text"
)

var (
	// namedBefore is "`Sum()` in `total.go`" and "`Sum` (`total.go:42`)".
	namedBefore = wording(`(S<symbols>)<kind>(?: ?\((?:see |in |at |from |defined in )?|,? (?:(?:is |are )?(?:already )?(?:defined|declared|implemented|exported|located|lives) )?(?:in|from|at) | [—@-] |: | |)$`)
	// namedAfter is "`total.go:42` — `Sum`" and "`total.go`'s `Sum`".
	namedAfter = wording(`^(?: \(L\)|,? L)?(?: ?[—-]+ ?|: | \(|'s | \| | | (?:defines|exports|declares) )(?:the |existing |function |func |method |class |struct |type )*(S<symbols>)`)
	// proposes is wording that brings a name into being.
	proposes = wording(`(?:\b(?:<make>|new|defin(?:e|ing)|implement|extract|expose|export|declare|write|needs?|gains?|insert|register)\b(?:[^.;:|F(]|\.\S)*|(?:\brenam\w+|\breplac\w+)\b<clause> (?:to|with|as) |→ |\b(?:no|not have|without|missing|lacks) )$`)
	// surrounds is wording that names existing code within a sentence about new code.
	surrounds  = wording(`\b(?:to|in|into|inside|within|after|before|above|below|beside|from|on|of|like|using|uses?|via|reus\w+|calls?|calling|existing|mirroring|matching|following|next to)(?: the| a)?(?: existing)? (?:S(?:,|,? and) )*$`)
	newMark    = wording(`^<kind> ?(?:\(new\b|— new\b| (?:does not|doesn't) exist| is (?:missing|new|not)\b)`)
	reuses     = wording(`\breus(?:e|es|ing)\b|\b(?:defined|declared|exported|implemented) (?:in|at|from) $`)
	takesAway  = wording(`\b(?:<drop>|import|move|call|use|set|pass|return)s? (?:the )?$`)
	isLowerRun = text.NewPattern(`^[a-z]+$`)
)

// isProposed reports whether the wording around a symbol says that it does not exist yet.
func isProposed(p phrase, t token) bool {
	before := p.before(t)
	return newMark.matches(p.after(t)) ||
		proposes.matches(before) && (!surrounds.matches(before) || strings.Contains(before, "renam"))
}

// tie gives the file or line at index i the symbols that the wording ties to it.
func (p phrase) tie(i int, taken map[int]bool) (symbols []Symbol) {
	t := p.tokens[i]
	before, after := p.before(t), p.after(t)
	collect := func(from, to int, firm, defined bool) {
		for j := max(0, i-window); j < min(len(p.tokens), i+window); j++ {
			s := p.tokens[j]
			if s.kind != symbolToken || s.at < from || s.at >= to || taken[j] || isProposed(p, s) {
				continue
			}
			taken[j] = true
			// A plain word may be a value or a key, unless it is written as a call.
			plain := isLowerRun().MatchString(s.symbol.Name) && s.end-s.start == len(s.symbol.Name)
			s.symbol.Firm, s.symbol.Defined = firm && (!plain || defined), defined
			symbols = append(symbols, s.symbol)
		}
	}
	hasLine := len(t.ref.Lines) > 0
	if i > 0 && p.tokens[i-1].kind != fileToken {
		if m := namedBefore().FindStringSubmatchIndex(before); m != nil {
			start := t.at - len(before)
			defined := reuses.matches(before)
			// "Call `Sum()` in `main.go`" says where the name will be used.
			if hasLine || defined || strings.HasSuffix(before, " from ") || !takesAway.matches(before[:m[2]]) {
				collect(start+m[2], start+m[3], true, defined)
			}
		}
	}
	if m := namedAfter().FindStringSubmatchIndex(after); m != nil && len(symbols) == 0 {
		// In "`a.go`: `Sum` in `b.go`" the name belongs to the second file.
		otherCell := strings.Contains(after[:m[2]], "|") && !strings.HasSuffix(before, "| ")
		if !otherCell && !belongsToNext.matches(after[m[3]:]) {
			joint := after[:m[2]]
			// After a dash the name describes the file, unless a verb comes first, as in "Register: F — S".
			describes := strings.HasSuffix(joint, "es ") || strings.ContainsAny(joint, "—-") && !doesTo.matches(before)
			collect(t.at+1+m[2], t.at+1+m[3], hasLine || strings.ContainsAny(joint, "L'") || describes, false)
		}
	}
	return symbols
}

var (
	belongsToNext = wording(`^<kind>(?: \(| (?:in|from|at) )F`)
	doesTo        = wording(`\b(?:register|wire|inject|mount|import|export|call)\w*(?::| in)? $`)
)
