package state

// Git is where the work stands in git. Its texts are safe to show.
type Git struct {
	// Branch is a name, or "detached@" and a short commit id.
	Branch string `json:"branch,omitempty"`
	// Head is the full commit id, or "" before the first commit.
	Head string `json:"head,omitempty"`
	// Status has a line such as " M main.go" for each uncommitted change. A last
	// line counts those beyond the fiftieth.
	Status []string `json:"status,omitempty"`
	// Commits are the last five, newest first, as short id and subject.
	Commits []string `json:"commits,omitempty"`
}

// Fingerprint is the state of every file that git does not ignore, in a few kilobytes of
// JSON however large the tree. It does not ask git what changed, so staging and
// committing leave it alone, and edits that git status would miss do not.
//
// The file system stamps each write, rename and chmod with a change time. So a
// file that changed is among the newest of the later fingerprint, and only those
// need a name. All files count in Sums, which tell whether any other changed.
type Fingerprint struct {
	Newest map[string]FileState `json:"newest,omitempty"`
	// Horizon is the latest change time among the files left out of Newest.
	Horizon int64 `json:"horizon,omitempty,string"`
	// Missing are tracked files that are not there.
	Missing []string `json:"missing,omitempty"`
	// Sums are the files' stamps, combined by exclusive or in a bucket per path hash.
	Sums []uint32 `json:"sums,omitempty"`
}

// FileState is one file of a Fingerprint.
type FileState struct {
	Time  int64  `json:"t,string"`
	Stamp uint32 `json:"s"`
	// Content tells a rewrite with the same bytes from a change.
	Content string `json:"c"`
}

// Unnamed ends a list of changed files when more changed than fingerprints can name: over a
// hundred files, or an old untracked one deleted from a large tree.
const Unnamed = "(further files)"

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
