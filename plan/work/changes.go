package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// Scope is a part of the work. The zero value is all of it.
type Scope struct {
	// Step is a step, a fix or a follow-up, by its number.
	Step int
	// Since is what has changed since the user's last follow-up was sent.
	Since bool
}

// Owner says whose a change is.
type Owner string

// An Unsure change came during a command, and nothing but its timing ties it to the run.
const (
	Run    Owner = "run"
	Unsure Owner = "unsure"
	User   Owner = "user"
)

// File is what one owner changed in a file.
type File struct {
	checkpoint.File
	Owner Owner
	// Pick is the user's word on it, and In means that a commit takes it.
	Pick        state.Pick
	In, Ignored bool
	// Edited means that the run's lines in it have been changed since, and that it shows those changes too.
	Edited bool
	// Planned says that the plan names the file as one to change. Asked is then the
	// plan's line that does, and PlanLine its number.
	Planned  bool
	Asked    string
	PlanLine int
	// Steps are those that changed it, or during which it changed, and By their names.
	Steps []int
	By    string

	formerly string // the run's name for it, if the user has renamed it since
}

// Authors is By, with a word on any later edit.
func (f File) Authors() string {
	if f.Edited && f.By != "" {
		return f.By + ", edited since"
	}
	return f.By
}

// Toggled is the pick that takes the file into the commit if it is out, and out if it is in.
func (f File) Toggled() state.Pick {
	inUnasked := f.Owner == Run && !f.Ignored
	switch {
	case f.In && inUnasked:
		return state.Out
	case !f.In && !inUnasked:
		return state.In
	}
	return ""
}

// Changes is the work in some scope.
type Changes struct {
	// From is the tree without that work, and To the tree with it.
	From, To checkpoint.Tree
	// Files are the run's, with any hand edits of its lines.
	Files []File
	// Untouched are the planned files that the whole work has not changed.
	Untouched []string

	thinned []string // the files in which some of the run's lines have been taken back
}

// Differ compares the files with and without the work. It changes nothing.
type Differ struct{ work *Work }

// Differ gives that of the work.
func (w *Work) Differ() Differ { return Differ{w} }

// Changes compares the files as they are now. It is slow work.
func (d Differ) Changes(ctx context.Context, scope Scope) (Changes, error) {
	now, err := d.work.Look(ctx)
	if err != nil {
		return Changes{}, err
	}
	return d.ChangesIn(ctx, now, scope)
}

// ChangesIn compares the files as a tree has them.
func (d Differ) ChangesIn(ctx context.Context, now checkpoint.Tree, scope Scope) (c Changes, err error) {
	pieces, later := scope.of(d.work.Execution)
	if c.To, err = d.work.Without(ctx, now, later); err != nil {
		return c, err
	}
	rewound, err := d.work.rewind(ctx, c.To, pieces, true)
	if err != nil {
		return c, err
	}
	c.From, c.thinned = rewound.Tree, rewound.thinned
	c.Files, err = d.files(ctx, c.To, checkpoint.Between(c.From, c.To), Run, rewound.formerly)
	for i, f := range c.Files {
		c.Files[i].Edited = rewound.collided[f.Path]
	}
	if scope == (Scope{}) && len(pieces) > 0 {
		c.Untouched = d.Untouched(c.Files)
	}
	return c, err
}

// of gives the pieces of an execution that are in the scope, and those that came after them.
func (scope Scope) of(e state.Execution) (pieces, later []state.Piece) {
	latest, start, end := 0, len(e.Pieces), 0
	for i, piece := range e.Pieces {
		if piece.Step > latest && len(piece.Files()) > 0 && e.Extra(piece.Step).Kind == state.FollowUp {
			latest, start = piece.Step, i
		}
		if piece.Step == scope.Step {
			end = i + 1
		}
	}
	switch {
	case scope.Since:
		return e.Pieces[start:], nil
	case scope.Step != 0:
		return e.PiecesOf(scope.Step), e.Pieces[end:]
	}
	return e.Pieces, nil
}

// WithUnsure is the work as if every unsure change were the run's. It must only be read.
func (w *Work) WithUnsure() *Work {
	wider := *w
	wider.Pieces, wider.Log = claiming(w.Pieces, w.UnsureFiles()), nil
	return &wider
}

// Others gives the unsure changes beside the whole work, and then the user's since it began, less what they have committed.
func (d Differ) Others(ctx context.Context, whole Changes) ([]File, error) {
	changes, withoutAny, err := d.beside(ctx, whole)
	if err != nil || d.work.First.IsZero() {
		return nil, err
	}
	unsure, err := d.files(ctx, whole.To, changes, Unsure, nil)
	if err != nil {
		return nil, err
	}
	first, err := d.work.Store.At(ctx, d.work.First, whole.To)
	if err != nil {
		return nil, err
	}
	own, err := d.files(ctx, whole.To, d.notCommitted(ctx, checkpoint.Between(first, withoutAny), whole.To), User, nil)
	return append(unsure, own...), err
}

func (d Differ) beside(ctx context.Context, whole Changes) (unsure []checkpoint.Change, withoutAny checkpoint.Tree, err error) {
	if len(d.work.UnsureFiles()) == 0 {
		return nil, whole.From, nil
	}
	withoutAny, err = d.work.Without(ctx, whole.To, d.work.WithUnsure().Pieces)
	return d.notCommitted(ctx, checkpoint.Between(withoutAny, whole.From), whole.To), withoutAny, err
}

func (d Differ) notCommitted(ctx context.Context, changes []checkpoint.Change, now checkpoint.Tree) []checkpoint.Change {
	committed := pulled(ctx, d.work.Repo, d.work.First.Head, now)
	return slices.DeleteFunc(changes, func(c checkpoint.Change) bool {
		d, isNew := committed[c.Path]
		id := checkpoint.ParseID(d.New.Blob)
		isSame := c.Old.ID == c.New.ID && c.Old.GitMode() == c.New.GitMode() // a saved tree has only git's modes
		return isSame || (isNew && (id == now.Get(c.Path).ID || id == c.New.ID))
	})
}

func claiming(pieces []state.Piece, files []string) []state.Piece {
	claimed := make([]state.Piece, len(pieces))
	for i, piece := range pieces {
		claimed[i] = piece.Claiming(files)
	}
	return claimed
}

// files compares one owner's changes. Of what git ignores it shows nothing of the user's, and no litter.
func (d Differ) files(ctx context.Context, now checkpoint.Tree, changes []checkpoint.Change, owner Owner, formerly map[string]string) ([]File, error) {
	ignored, err := d.work.Store.Ignored(ctx, now, checkpoint.Paths(changes))
	if err != nil {
		return nil, err
	}
	compared, err := d.work.Store.Diff(ctx, slices.DeleteFunc(changes, func(c checkpoint.Change) bool {
		return ignored[c.Path] && (owner == User || checkpoint.IsLitter(c.Path))
	}))
	steps := map[string][]int{}
	for _, piece := range d.work.Pieces {
		changed := map[Owner][]checkpoint.Change{Run: slices.Concat(piece.Own, piece.Absent), Unsure: piece.Unsure}[owner]
		for _, c := range changed {
			if piece.Step > 0 {
				steps[c.Path] = append(steps[c.Path], piece.Step)
			}
		}
	}
	lines, planSteps := diff.Lines(d.work.Origin.Text), plan.Parse(d.work.Origin.Text).Steps
	files := make([]File, len(compared))
	for i, file := range compared {
		f := File{File: file, Owner: owner, Ignored: ignored[file.Path], formerly: formerly[file.Path]}
		f.Pick = d.work.Picks[f.Path]
		f.In = f.Pick == state.In || (f.Pick == "" && owner == Run && !f.Ignored)
		f.Steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(steps[f.Path], steps[f.OldPath], steps[f.formerly]))))
		f.By = d.work.Names(f.Steps)
		if at := slices.IndexFunc(d.work.Origin.Planned, func(c plan.Change) bool { return asksFor(c, f) || locks(f.Path, c.Path) }); at >= 0 {
			f.Planned, f.PlanLine = true, d.work.Origin.Planned[at].Line
		} else if at := slices.IndexFunc(planSteps, func(step plan.Step) bool { return isCitedBy(step, f) }); at >= 0 {
			f.Planned, f.PlanLine = true, planSteps[at].Line
		} else if at := slices.IndexFunc(planSteps, func(step plan.Step) bool { return citesManifestOf(step, f) }); at >= 0 {
			f.Planned, f.PlanLine = true, planSteps[at].Line
		}
		if f.Planned {
			f.Asked = askedAt(lines, f.PlanLine)
		}
		files[i] = f
	}
	return files, err
}

// citesManifestOf reports whether a step changed a lock file, and names its manifest.
func citesManifestOf(step plan.Step, f File) bool {
	return slices.Contains(f.Steps, step.Number) && slices.ContainsFunc(step.Files, func(cited string) bool { return locks(f.Path, cited) })
}

// isCitedBy reports whether a step both names a file and changed it.
func isCitedBy(step plan.Step, f File) bool {
	return slices.Contains(f.Steps, step.Number) && slices.Contains(step.Files, f.Path)
}

// Pick takes a file into the commit or out of it, under both its names.
func (w *Work) Pick(file File, pick state.Pick) error {
	var events []state.Event
	for _, path := range file.Paths() {
		events = append(events, state.FilePicked{Path: path, Pick: pick})
	}
	return w.record(events...)
}

// Patch gives the run's changes as a patch. Of those that git ignores it leaves out any that is named like a secret.
func (d Differ) Patch(ctx context.Context, c Changes) (string, error) {
	var changes []checkpoint.Change
	for _, f := range c.Files {
		for _, path := range f.Paths() {
			if !f.Ignored || !secret.IsFile(path) {
				changes = append(changes, checkpoint.Change{Path: path, Old: c.From.Get(path), New: c.To.Get(path)})
			}
		}
	}
	return d.work.Store.Patch(ctx, changes)
}

func asksFor(change plan.Change, file File) bool {
	return covers(change.Path, file.Path) || covers(change.Path, file.OldPath) || covers(change.Path, file.formerly)
}

// Untouched lists the planned files that are not among some.
func (d Differ) Untouched(files []File) (paths []string) {
	for _, change := range d.work.Origin.Planned {
		if !slices.ContainsFunc(files, func(f File) bool { return asksFor(change, f) }) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// Size is the change in a few words, such as "2 files, +10 -3".
func (c Changes) Size() string {
	var added, removed int
	for _, f := range c.Files {
		added += f.Added
		removed += f.Removed
	}
	return fmt.Sprintf("%s, +%d -%d", text.Count(len(c.Files), "file"), added, removed)
}

// Locate places comments in some files. One on another file keeps its lines. It is slow work.
func (d Differ) Locate(ctx context.Context, all []comment.Comment, files []File) []comment.Placed {
	return LocateWith(all, files, func(id checkpoint.ID) ([]byte, error) { return d.work.Store.Read(ctx, checkpoint.Version{ID: id}) })
}

// LocateWith places comments, given a reader of the contents on which they were made.
func LocateWith(all []comment.Comment, files []File, read func(checkpoint.ID) ([]byte, error)) []comment.Placed {
	placed := make([]comment.Placed, len(all))
	for i, one := range all {
		placed[i] = comment.Placed{Comment: one, First: one.Start, Last: one.End}
		at := slices.IndexFunc(files, func(f File) bool { return slices.Contains(f.Paths(), one.Path) })
		if at < 0 || one.Start == 0 {
			continue
		}
		version, lines := files[at].New, files[at].After
		if one.Deleted {
			version, lines = files[at].Old, files[at].Before
		}
		if version.ID.String() == one.Content {
			continue
		}
		placed[i] = comment.Locate(all[i:i+1], strings.Join(lines, ""), func(int) (string, error) {
			data, err := read(checkpoint.ParseID(one.Content))
			if data == nil { // the quote is then the guide
				err = checkpoint.ErrLost
			}
			return string(data), err
		})[0]
	}
	slices.SortStableFunc(placed, comment.ByPlace)
	return placed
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
