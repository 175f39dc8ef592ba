package check

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// Status is what became of a reference.
type Status string

// The statuses of a reference. Missing is also that of a file which lacks the symbol cited in it.
const (
	OK        Status = "ok"
	New       Status = "new"
	Missing   Status = "missing"
	Ambiguous Status = "ambiguous"
	PastEnd   Status = "past-end"
	Moved     Status = "moved"
	Changed   Status = "changed"
	Outside   Status = "outside"
	Unchecked Status = "unchecked"
)

// Severity says whether a finding fails the check.
type Severity string

// Only an Error fails the check.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Report is the result of a check. Its lists are in the plan's order.
type Report struct {
	OK         bool        `json:"ok"`
	References []Reference `json:"references"`
	Findings   []Finding   `json:"findings"`
	// ToCreate are the missing paths that nothing takes to exist, and that the plan does not say it makes.
	ToCreate []Unmade `json:"to_create"`
	// Waived counts the findings that a comment on their line took out of Findings.
	Waived  int     `json:"waived"`
	Reading Reading `json:"reading"`
	// Baseline is for the next check. It keeps the older record of a reference
	// that has drifted, until the plan's reference itself changes.
	Baseline Baseline `json:"-"`
	// Lacking are the programs for want of which a command is not run.
	Lacking []string `json:"-"`
	// Changes are the plan's, with paths from the root where they could be resolved.
	Changes []plan.Change `json:"-"`
}

// Reference is one cited file, or one cited line or range of it.
type Reference struct {
	Text     string `json:"text"`
	PlanLine int    `json:"plan_line"`
	// Path is from the root, or absolute in an added folder. If nothing was found it is as cited.
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line,omitempty"`
	Status  Status `json:"status"`
	MovedTo int    `json:"moved_to,omitempty"`
	// Symbol is the first name tied to the file. Definition is the line that defines it there.
	Symbol         string   `json:"symbol,omitempty"`
	Definition     string   `json:"definition,omitempty"`
	DefinitionLine int      `json:"definition_line,omitempty"`
	Candidates     []string `json:"candidates,omitempty"`
	Waived         bool     `json:"waived,omitempty"`
	// Start and End are byte offsets in the markdown.
	Start int `json:"-"`
	End   int `json:"-"`

	renumber *text.Edit
}

// Unmade is a file that the plan would have to create, with the first line that names it.
type Unmade struct {
	Path     string `json:"path"`
	PlanLine int    `json:"plan_line"`
}

// ToCreateNote names at most so many of the files that the plan would have to create. It is "" if there are none.
func (r Report) ToCreateNote(most int) string {
	if len(r.ToCreate) == 0 {
		return ""
	}
	var paths []string
	for _, file := range r.ToCreate {
		paths = append(paths, file.Path)
	}
	return text.Line("the plan would have to create " + text.List(paths, most))
}

// Finding is one thing that is wrong with the plan.
type Finding struct {
	Rule       string   `json:"rule"`
	Severity   Severity `json:"severity"`
	PlanLine   int      `json:"plan_line"`
	Message    string   `json:"message"`
	Suggestion string   `json:"suggestion"`
	// Fix is the edit of the markdown that takes the suggestion, if there is just one.
	Fix *text.Edit `json:"-"`
}

// String is the message with its suggestion, on one line that is safe to show.
func (f Finding) String() string {
	if f.Suggestion == "" {
		return text.Line(f.Message)
	}
	return text.Line(f.Message + "; " + f.Suggestion)
}

// Count is the number of findings of that severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Summary counts the references and findings in one line.
func (r Report) Summary() string {
	summary := fmt.Sprintf("%s checked: %s, %s", text.Count(len(r.References), "reference"),
		text.Count(r.Count(Error), "error"), text.Count(r.Count(Warning), "warning"))
	if r.Waived > 0 {
		summary += fmt.Sprintf(", %d waived", r.Waived)
	}
	return summary
}

// Renumber returns the edits that point each moved reference at its new lines.
func (r Report) Renumber() (edits []text.Edit) {
	for _, ref := range r.References {
		if ref.renumber != nil && !ref.Waived {
			edits = append(edits, *ref.renumber)
		}
	}
	return edits
}

// maxForAgent bounds a message to a model, which pays for every line.
const maxForAgent = 50

// ForAgent is the findings as a message to a model, errors first. It is "" if there are none.
func (r Report) ForAgent() string {
	if len(r.Findings) == 0 {
		return ""
	}
	return "The plan was checked against the repository, with these findings:\n" + r.Listed(true) +
		"Read the files concerned and correct the plan; do not guess. Write (new) after each file or name that the plan creates."
}

// Listed is the findings for a model, a line each and errors first, with no word on what to do.
// Their lines are given only if the text was a plan.
func (r Report) Listed(ofPlan bool) string {
	findings := slices.Clone(r.Findings)
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	var out strings.Builder
	for _, f := range findings[:min(len(findings), maxForAgent)] {
		if ofPlan {
			fmt.Fprintf(&out, "- plan line %d, %s: %s\n", f.PlanLine, f.Severity, f)
		} else {
			fmt.Fprintf(&out, "- %s: %s\n", f.Severity, f)
		}
	}
	if more := len(findings) - maxForAgent; more > 0 {
		fmt.Fprintf(&out, "- and %d more\n", more)
	}
	return out.String()
}
