package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Scope is a part of the work. The zero value is all of it.
type Scope struct {
	// Step is a step, a fix or a follow-up, by its number.
	Step int
	// Since is what has changed since the user's last follow-up was sent.
	Since bool
}

// ChangedFile is a file that the work changed.
type ChangedFile struct {
	checkpoint.File
	// Planned says that the plan names the file as one to change. Asked is then the
	// plan's line that does, and PlanLine its number.
	Planned  bool
	Asked    string
	PlanLine int
	// Steps are those that changed it, and By their names.
	Steps []int
	By    string
}

// Changes is the work in some scope, without what the user changed before or since.
type Changes struct {
	// From is the tree without that work, and To the tree with it. Both are zero if there is none.
	From, To checkpoint.Checkpoint
	Files    []ChangedFile
	// Untouched are the planned files that the whole work has not changed.
	Untouched []string
	// Unrecorded are files that changed, but that no checkpoint holds.
	Unrecorded []checkpoint.Omission
}

// Locate places comments in the files as these changes have them. read gives the
// content on which one was made. One on another file keeps its lines.
func (c Changes) Locate(all []comment.Comment, read func(checkpoint.ID) ([]byte, error)) []comment.Placed {
	placed := make([]comment.Placed, len(all))
	for i, one := range all {
		placed[i] = comment.Placed{Comment: one, First: one.Start, Last: one.End}
		at := slices.IndexFunc(c.Files, func(f ChangedFile) bool { return slices.Contains(f.Paths(), one.Path) })
		if at < 0 || one.Start == 0 {
			continue
		}
		version, lines := c.Files[at].New, c.Files[at].After
		if one.Deleted {
			version, lines = c.Files[at].Old, c.Files[at].Before
		}
		if version.ID.String() == one.Content {
			continue
		}
		placed[i] = comment.Locate(all[i:i+1], strings.Join(lines, ""), func(int) (string, error) {
			id, _ := checkpoint.ParseID(one.Content) // without its content, the quote is the guide
			data, err := read(id)
			return string(data), err
		})[0]
	}
	slices.SortStableFunc(placed, comment.ByPlace)
	return placed
}

// Work is an execution with its checkpoints. Reading it needs neither the lease nor an agent.
type Work struct {
	state.Execution
	Store *checkpoint.Store

	plan string // its text, or ""
}

// ReadWork gives the work that the journal in a place has. Its Origin is nil if there is none.
func ReadWork(place journal.Place, userState disk.Folder) (Work, error) {
	replay, err := place.Replay()
	execution := replay.State.Execution
	if err != nil || execution.Origin == nil {
		return Work{}, err
	}
	in, err := repo.At(execution.Origin.Dir)
	if err != nil {
		return Work{}, err
	}
	return WorkOf(execution, in, userState), nil
}

// WorkOf gives an execution that has begun in a tree its checkpoints.
func WorkOf(execution state.Execution, in *repo.Repo, userState disk.Folder) Work {
	store := checkpoint.Open(in, checkpoint.Shelf(userState).Sub(execution.Origin.Store), execution.Origin.Own...)
	return Work{Execution: execution, Store: store}
}

// Base gives the tree as it is now, and as it would be without the work. The
// user's own changes, from before and since, are in both.
func (w Work) Base(ctx context.Context) (base, now checkpoint.Checkpoint, err error) {
	return w.without(ctx, w.Pieces)
}

func (w Work) without(ctx context.Context, pieces []state.Piece) (base, now checkpoint.Checkpoint, err error) {
	if now, err = w.Store.Record(ctx); err != nil {
		return base, now, err
	}
	rewound, err := w.Store.Rewind(ctx, now, state.Spans(pieces))
	return rewound.Checkpoint, now, err
}

// Changes compares the files. It is slow work.
func (w Work) Changes(ctx context.Context, scope Scope) (c Changes, err error) {
	pieces := w.Pieces
	switch {
	case scope.Since:
		pieces = w.sinceFollowUp()
	case scope.Step != 0:
		pieces = w.PiecesOf(scope.Step)
	}
	if len(pieces) == 0 {
		return c, nil
	}
	if scope.Step == 0 {
		c.From, c.To, err = w.without(ctx, pieces)
	} else {
		c.From, c.To, err = w.asLeftBy(ctx, pieces)
	}
	if err != nil {
		return c, err
	}
	files, err := w.Store.Diff(ctx, c.From, c.To)
	if err != nil {
		return c, err
	}
	c.Files = w.tie(files)
	if scope == (Scope{}) {
		c.Untouched = w.untouched(c.Files)
	}
	c.Unrecorded, err = w.Store.Unrecorded(state.Spans(pieces))
	return c, err
}

// sinceFollowUp gives the pieces from the start of the last follow-up that changed a file.
func (w Work) sinceFollowUp() []state.Piece {
	latest, start := 0, len(w.Pieces)
	for i, piece := range w.Pieces {
		if piece.Step > latest && len(piece.Files) > 0 && w.Extra(piece.Step).Kind == state.FollowUp {
			latest, start = piece.Step, i
		}
	}
	return w.Pieces[start:]
}

// asLeftBy gives the tree after the last of some pieces, and that tree without them.
func (w Work) asLeftBy(ctx context.Context, pieces []state.Piece) (before, after checkpoint.Checkpoint, err error) {
	last := pieces[len(pieces)-1]
	at := slices.IndexFunc(w.Pieces, func(p state.Piece) bool { return p.From == last.From && p.To == last.To })
	if after, _, err = w.without(ctx, w.Pieces[at+1:]); err != nil {
		return before, after, err
	}
	rewound, err := w.Store.Rewind(ctx, after, state.Spans(pieces))
	return rewound.Checkpoint, after, err
}

// tie adds to each file the steps that changed it, and the line of the plan that asks for it.
func (w Work) tie(files []checkpoint.File) []ChangedFile {
	steps := map[string][]int{}
	for _, piece := range w.Pieces {
		for _, path := range piece.Files {
			steps[path] = append(steps[path], piece.Step)
		}
	}
	lines := diff.Lines(w.plan)
	tied := make([]ChangedFile, len(files))
	for i, file := range files {
		f := ChangedFile{File: file}
		f.Steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(steps[f.Path], steps[f.OldPath]))))
		f.By = w.Names(f.Steps)
		if at := slices.IndexFunc(w.Origin.Planned, func(c plan.Change) bool { return asksFor(c, file) }); at >= 0 {
			f.Planned, f.PlanLine = true, w.Origin.Planned[at].Line
			f.Asked = askedAt(lines, f.PlanLine)
		}
		tied[i] = f
	}
	return tied
}

// Names lists steps in a sentence, as in "step 1, fix 1".
func (w Work) Names(steps []int) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.ToLower(w.Name(step))
	}
	return strings.Join(names, ", ")
}

func asksFor(change plan.Change, file checkpoint.File) bool {
	return slices.ContainsFunc(file.Paths(), func(path string) bool { return isPlanned([]plan.Change{change}, path) })
}

var (
	planMarkup = text.NewPattern("^[\\s#>*+-]*(\\d+[.)]\\s+)?|\\*\\*|`")
	onlyAFile  = text.NewPattern(`^(?i:files?:)?\s*\S+\s*(\(\w+\))?$`)
)

// askedAt is what the plan says at a line. If that only names a file, it is the
// heading above it and what follows.
func askedAt(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	plain := func(line string) string { return text.Line(planMarkup().ReplaceAllString(line, "")) }
	if own := plain(lines[number-1]); !onlyAFile().MatchString(own) {
		return own
	}
	var parts []string
	for _, line := range slices.Backward(lines[:number]) {
		if strings.HasPrefix(line, "#") {
			parts = append(parts, plain(line))
			break
		}
	}
	if number < len(lines) && !strings.HasPrefix(lines[number], "#") {
		if next := strings.TrimPrefix(plain(lines[number]), "Change: "); next != "" && !onlyAFile().MatchString(next) {
			parts = append(parts, next)
		}
	}
	return cmp.Or(strings.Join(parts, ": "), plain(lines[number-1]))
}

func (w Work) untouched(files []ChangedFile) (paths []string) {
	for _, change := range w.Origin.Planned {
		if !slices.ContainsFunc(files, func(f ChangedFile) bool { return asksFor(change, f.File) }) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// Counts adds up the lines.
func (c Changes) Counts() (added, removed int) {
	for _, f := range c.Files {
		added += f.Added
		removed += f.Removed
	}
	return added, removed
}

// Size is the change in a few words, such as "2 files, +10 -3".
func (c Changes) Size() string {
	added, removed := c.Counts()
	return fmt.Sprintf("%s, +%d -%d", text.Count(len(c.Files), "file"), added, removed)
}
