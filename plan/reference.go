package plan

// Reference is a place where the plan names a file or a folder.
type Reference struct {
	Text       string // as written
	PlanLine   int
	Start, End int
	// Path is the cited path with slashes. It stands at Start up to PathEnd, unless PathEnd is 0.
	Path    string
	PathEnd int
	// Lead holds the words before a path that has no backticks. If it has spaces, it begins among them.
	Lead    string
	Kind    Kind
	Lines   []Span
	Symbols []Symbol
	// Nearby holds the names of all the symbols in its paragraph, tied or not.
	Nearby []string
	Intent Intent
	// Listed is set for the subject of a label or of an entry in a list of files.
	Listed bool
	// Assumed is set where the plan takes the file to exist: by a label such as Modify or Reuse.
	Assumed bool
	// Hedged is set where the plan admits that it guesses the name, as with "or similar".
	Hedged bool
	// Marked is set where a mark or a label, and not a sentence, says that the file is new.
	Marked bool
	// Link is set for a link's target, which may be relative to the plan's own folder.
	Link bool
	// Doubtful is set for what may be no path at all, such as net/http. It counts only if it exists.
	Doubtful bool
	// Inherited is set for a line cited apart from its file. Parent is then the index of the file's reference.
	Inherited bool
	Parent    int
	// Distant is set when that file is named in another paragraph.
	Distant bool
}

// Kind is what a reference's path stands for.
type Kind int

// A Pattern has wildcards or an elision. A Placeholder has a part to be filled in.
const (
	File Kind = iota
	Folder
	Pattern
	Placeholder
)

// Intent is what the plan says about a file where it cites it.
type Intent int

const (
	// Mention says nothing of changing the file, which should exist.
	Mention Intent = iota
	// Modify edits a file that should exist.
	Modify
	// Create makes the file.
	Create
	// Write puts something in the file without saying whether it exists yet.
	Write
	// Delete removes or renames a file that should exist.
	Delete
	// Absent says in so many words that the file does not exist.
	Absent
)

// Changes reports whether the plan means to change the file.
func (i Intent) Changes() bool {
	return i == Modify || i == Create || i == Write || i == Delete
}

// Span is a cited line or range of lines.
type Span struct {
	From, To    Number // the same for one line
	Approximate bool
}

// Number is a line number, and where its digits stand in the markdown.
type Number struct {
	Value      int
	Start, End int
}

// Symbol is a name that the plan ties to a file.
type Symbol struct {
	Name string
	// Owner is the type, package or variable written before the name.
	Owner string
	// Start is where Name stands in the markdown.
	Start, PlanLine int
	// Firm is set when the wording leaves no doubt that the file has the name now.
	Firm bool
	// Proposed is set when the wording says that the name is new, though it has no mark.
	Proposed bool
	// Defined is set when the wording says that the file defines the name, not only uses it.
	Defined bool
}
