package state

// PlannedChange is a file that the plan will create, edit or delete.
type PlannedChange struct {
	Path         string
	New, Deleted bool
	Line         int
}

// Baseline records what the cited lines held when the plan cited them. It keeps
// hashes, never the text, since a plan may cite a file of secrets.
type Baseline struct {
	// Commit was the latest when the oldest of the records was made.
	Commit string     `json:"commit,omitempty"`
	Cited  []Citation `json:"cited,omitempty"`
}

// Citation is one cited line or range.
type Citation struct {
	Path string `json:"path"`
	From int    `json:"from"`
	To   int    `json:"to"`
	// Place stands for the plan's line without its digits, which renumbering leaves alone.
	Place string `json:"place"`
	// Lines has a hash for each line of the range, and for the margin on either side.
	Lines []string `json:"lines,omitempty"`
	// Block is set for a range that is just what its first line opens, such as a function.
	Block bool `json:"block,omitempty"`
}
