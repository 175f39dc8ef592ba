package agent

import (
	"slices"

	"ultraplan/plan"
	"ultraplan/plan/code"
)

// Citation is what some text relies on in one file.
type Citation struct {
	Path    string // from the working folder, or absolute
	Lines   []code.Span
	Symbols []string
	Changed bool // the file is to be edited
}

// Cited gives a citation for each file that a plan or a finding names, those that it changes first.
func Cited(doc *plan.Doc) (cited []Citation) {
	for _, change := range doc.Changes {
		cited = append(cited, Citation{Path: change.Path, Changed: !change.Deleted})
	}
	for _, ref := range doc.References {
		at := slices.IndexFunc(cited, func(c Citation) bool { return c.Path == ref.Path })
		if at < 0 {
			at = len(cited)
			cited = append(cited, Citation{Path: ref.Path})
		}
		if doc.IsLost(ref) {
			ref.Lines = nil
		}
		for _, span := range ref.Lines {
			cited[at].Lines = append(cited[at].Lines, code.Span{First: span.From.Value, Last: span.To.Value})
		}
		for _, symbol := range ref.Symbols {
			cited[at].Symbols = append(cited[at].Symbols, symbol.Name)
		}
	}
	return cited
}
