package check

import (
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// file is the text of a cited file.
type file struct {
	*code.Source
	// private is set for a file of which no word may reach a report, since agents read those.
	private bool
	byHash  map[string][]int // filled when it is needed
}

// file reads a file once. It is nil for what cannot be read as text.
func (t *tree) file(p string) *file {
	f, ok := t.read[p]
	if !ok {
		if data, err := t.repo.ReadFile(p); err == nil {
			f = newFile(p, data)
		}
		if f != nil {
			f.private = t.repo.Private(p)
		}
		t.read[p] = f
	}
	return f
}

func newFile(p string, data []byte) *file {
	// Source in a legacy encoding still has its lines and its names.
	decoded, err := text.Decode(data)
	content := decoded.Text
	if err != nil {
		content = strings.ToValidUTF8(string(data), "?")
	}
	if strings.Contains(content, "\x00") {
		return nil
	}
	return &file{Source: code.NewSource(p, content)}
}

// quote is a line as a report may show it.
func (f *file) quote(line int) string {
	if f.private {
		return "(not shown)"
	}
	return shown(f.Text(line))
}

// onlyInComments reports whether source code speaks of a name that it no longer has.
func (f *file) onlyInComments(name string) bool {
	return plan.IsSource(f.Path) && !slices.ContainsFunc(f.Uses(name),
		func(line int) bool { return !code.IsComment(f.Text(line)) })
}

// gap counts the lines between two ranges. It is 0 if they touch.
func gap(from, to, otherFrom, otherTo int) int { return max(0, from-otherTo, otherFrom-to) }

// definition finds where the file defines a symbol: for its owner if that is known, and then nearest to a line.
func (f *file) definition(symbol plan.Symbol, near int) (code.Definition, bool) {
	all := f.Definitions(symbol.Name)
	if owned := slices.DeleteFunc(slices.Clone(all),
		func(d code.Definition) bool { return d.Owner != symbol.Owner }); len(owned) > 0 && symbol.Owner != "" {
		all = owned
	}
	if len(all) == 0 {
		return code.Definition{}, false
	}
	return slices.MinFunc(all, func(a, b code.Definition) int { return gap(a.Line, a.End, near, near) - gap(b.Line, b.End, near, near) }), true
}
