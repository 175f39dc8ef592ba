package check

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

const (
	// nearLines is how far a symbol may be from its cited line, and roughLines how far after "around".
	nearLines  = 5
	roughLines = 25
	// maxSearched bounds the files that one check reads to find where symbols really are.
	maxSearched = 3000
	// maxWords bounds the words of one file that are compared with a missing name.
	maxWords = 50_000
	// maxShown bounds a line of source in a report.
	maxShown = 200
)

// checkSymbol holds a tied symbol against its file. outs are the reference's entries in the report.
func (c *checker) checkSymbol(outs []Reference, ref plan.Reference, symbol plan.Symbol, to target) {
	out := &outs[0]
	out.Symbol = cmp.Or(out.Symbol, symbol.Name)
	var f *file
	for _, name := range to.files() {
		f = c.file(name)
		if f == nil || len(f.Uses(symbol.Name)) > 0 {
			break
		}
	}
	switch {
	case f == nil || (symbol.Name == stemOf(path.Base(f.Path)) && len(f.Uses(symbol.Name)) == 0):
		// A module or a component may have its file's name and no other.
	case len(f.Uses(symbol.Name)) == 0 ||
		(f.onlyInComments(symbol.Name) && (len(ref.Lines) == 0 || f.distance(symbol.Name, ref.Lines) > 0)):
		if finding, ok := c.missingSymbol(ref, symbol, f); ok {
			c.add(finding)
			if finding.Severity == Error && out.Status != PastEnd && out.Status != Changed {
				out.Status = Missing
			}
		}
	case to.status == OK:
		def, defined := f.definition(symbol, cmp.Or(out.MovedTo, out.Line))
		if defined && out.Symbol == symbol.Name {
			out.Definition, out.DefinitionLine = f.quote(def.Line), def.Line
		}
		if !c.checkDistance(outs, ref, symbol, f) && !defined && symbol.Defined {
			if place := c.definer(symbol.Name, f.Path); place != "" {
				c.add(Finding{
					Rule: "symbol-elsewhere", Severity: Warning, PlanLine: symbol.PlanLine,
					Message: fmt.Sprintf("%s uses %s but does not define it", f.Path,
						symbol.Name), Suggestion: "it is defined at " + place,
				})
			}
		}
	}
}

func shown(line string) string { return text.Clip(line, maxShown) }

func (c *checker) missingSymbol(ref plan.Reference, symbol plan.Symbol, f *file) (Finding, bool) {
	finding := Finding{Rule: "missing-symbol", PlanLine: symbol.PlanLine, Message: fmt.Sprintf("%s is not in %s", symbol.Name, f.Path)}
	commented := len(f.Uses(symbol.Name)) > 0
	if commented {
		finding.Message = fmt.Sprintf("%s is only in a comment of %s", symbol.Name, f.Path)
	}
	similar, isSlip := f.similarName(symbol.Name)
	// What the plan adds, or drafts in a code block, need not exist yet.
	planned := c.doc.Proposed[symbol.Name] || (!c.own && c.doc.Declares(symbol.Name))
	cited := len(ref.Lines) > 0 || symbol.Defined
	toBeMade := planned && !isSlip && (!cited || c.doc.Proposed[symbol.Name])
	mayBeAWord := !symbol.Firm && (commented || !plan.IsSource(f.Path))
	if toBeMade || mayBeAWord {
		return finding, false
	}
	if place := c.definer(symbol.Name, f.Path); place != "" && !isSlip {
		finding.Suggestion = "it is defined at " + place
	} else if similar != "" {
		finding.Suggestion = "did you mean " + similar + "?"
		if def, ok := f.definition(plan.Symbol{Name: similar}, 0); ok {
			finding.Suggestion = fmt.Sprintf("did you mean %s, at line %d?", similar, def.Line)
		}
		finding.Fix = &text.Edit{Start: symbol.Start, End: symbol.Start + len(symbol.Name), New: similar}
	}
	// Beside a file that the plan changes, a name may be what the change brings.
	besideChange := !c.own && !symbol.Defined && !isSlip && ref.Intent.Changes()
	mayBeAdded := planned || symbol.Proposed || besideChange
	switch {
	case symbol.Defined || isSlip:
	case finding.Suggestion == "":
		finding.Suggestion = markNew
	case finding.Fix != nil:
		finding.Suggestion += " Or " + markNew
	default:
		finding.Suggestion += "; " + markNew
	}
	// Outside the workbench's formats, only a line number or a word such as Reuse says that the file has the name now.
	isStated := (c.own && (symbol.Firm || isSlip)) || (symbol.Firm && cited)
	finding.Severity = errorIf(isStated && !mayBeAdded && !ref.Distant)
	return finding, true
}

// checkDistance reports a symbol that is in the file but far from every cited line, and whether it did.
func (c *checker) checkDistance(outs []Reference, ref plan.Reference, symbol plan.Symbol, f *file) bool {
	if len(ref.Lines) == 0 || slices.ContainsFunc(outs, func(out Reference) bool { return out.Status != OK }) {
		return false
	}
	span, allowed := ref.Lines[0], nearLines
	if span.Approximate || !c.own {
		allowed = roughLines
	}
	distance := f.distance(symbol.Name, ref.Lines)
	// A line cited after a sentence may be that of another name in the sentence.
	explained := slices.ContainsFunc(ref.Nearby, func(name string) bool { return f.distance(name, ref.Lines) == 0 })
	if distance <= allowed || explained || (ref.Distant && !c.own) {
		return false
	}
	finding := Finding{
		Rule: "symbol-far", Severity: Warning, PlanLine: symbol.PlanLine,
		Message: fmt.Sprintf("%s is not near %s of %s", symbol.Name, lineText(span.From.Value, span.To.Value), f.Path),
	}
	if def, ok := f.definition(symbol, span.From.Value); ok {
		isFar := distance > roughLines && (!span.Approximate || distance > 2*roughLines-nearLines) && !ref.Distant
		finding.Severity = errorIf(symbol.Firm && isFar && c.isBound(ref, f.Path))
		finding.Suggestion = fmt.Sprintf("it is defined at line %d: %s", def.Line, f.quote(def.Line))
		finding.Fix = c.pointAt(span, def.Line, def.End)
	} else {
		finding.Suggestion = fmt.Sprint("it is used at line ", closest(f.Uses(symbol.Name), span.From.Value))
	}
	if c.own || finding.Severity == Error {
		c.add(finding)
	} else {
		c.once(finding)
	}
	return true
}

// distance counts the lines from the cited ones to the nearest use of a name, or to the body of its definition.
func (f *file) distance(name string, cited []plan.Span) int {
	places := slices.Clone(f.Definitions(name))
	for _, line := range f.Uses(name) {
		places = append(places, code.Definition{Line: line, End: line})
	}
	least := math.MaxInt
	for _, span := range cited {
		for _, place := range places {
			least = min(least, gap(place.Line, place.End, span.From.Value, span.To.Value))
		}
	}
	return least
}

// similarName returns the file's name that is most like a missing one, and
// whether it is close enough to be a slip.
func (f *file) similarName(name string) (best string, isSlip bool) {
	if f.private {
		return "", false
	}
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }
	want := plain(name)
	least := max(1, len(name)/3) + 1
	seen := map[string]bool{name: true}
	for n, line := range f.Lines {
		if len(seen) > maxWords {
			break
		}
		if len(line) > code.MaxLine || code.IsComment(f.Text(n+1)) {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !code.InName(r) }) {
			if seen[word] || len(word) < 3 {
				continue
			}
			seen[word] = true
			have := plain(word)
			distance := text.Distance(want, have)
			if (strings.Contains(have, want) || strings.Contains(want, have)) && distance >= least &&
				len(f.Definitions(word)) > 0 {
				distance = max(3, len(name)/3)
			}
			firstLonger := best == "" && distance == 3 && strings.Contains(have, want)
			if distance < least || (firstLonger && len(f.Definitions(word)) > 0) {
				best, least = word, distance
			}
		}
	}
	return best, best != "" && least <= 1 && len(name) > 3 && !strings.EqualFold(best, name)
}

// definer returns "path:line: text" for a definition of the name in another file
// of the same language, the nearest folders first. It is "" if none is found.
func (t *tree) definer(name, from string) string {
	key := name + " " + path.Ext(from)
	if found, ok := t.definers[key]; ok {
		return found
	}
	t.definers[key] = ""
	searched := ""
	for dir := path.Dir(from); searched != "./"; searched, dir = dir+"/", path.Dir(dir) {
		for _, p := range t.under(dir) {
			if p == from || plan.Language(p) != plan.Language(from) || (searched != "" && strings.HasPrefix(p, searched)) {
				continue
			}
			if _, read := t.read[p]; !read {
				t.searched++
				if t.searched > maxSearched {
					return ""
				}
			}
			if f := t.file(p); f != nil {
				if def, ok := f.definition(plan.Symbol{Name: name}, 0); ok {
					t.definers[key] = fmt.Sprintf("%s:%d: %s", p, def.Line, f.quote(def.Line))
					return t.definers[key]
				}
			}
		}
		if path.IsAbs(dir) {
			break
		}
	}
	return ""
}
