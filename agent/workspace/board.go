package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ultraplan/plan"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Entry is the current plan of one worktree.
type Entry struct {
	repo.Worktree
	Standing
	state.State
	Plan earlier.Plan
	// Overlaps say which other unfinished plans change the same files.
	Overlaps []string
	// Drifted are the files that it cites, and that its base branch has changed since it began.
	Drifted []string

	// Stale says what has changed since its verification passed.
	Stale string

	changes, cites []string
	comparedAt     time.Time // when Stale was found
	stamp          string    // of the files that it was read from
	driftAt        string    // the commit of the branch for which Drifted holds
}

// Finished reports whether the plan needs no more planning or execution.
func (e Entry) Finished() bool { return e.Phase() == state.Done }

// Board follows every current plan of a repository. It only reads, and each plan only when its files
// have changed. It is safe for concurrent use.
type Board struct {
	options Options
	held    *Held // may be nil

	mu    sync.Mutex
	known map[string]Entry // by root
}

// NewBoard is the board of the options' repository. held, which may be nil, has this process's own plans.
func NewBoard(options Options, held *Held) *Board {
	return &Board{options: options, held: held, known: map[string]Entry{}}
}

// Standing is an entry's at this moment.
func (b *Board) Standing(entry Entry) Standing {
	if b.held != nil {
		if w := b.held.At(entry.Root); w != nil {
			return w.Standing() // what it tells other processes is a moment behind
		}
	}
	return b.options.StandingAt(entry.Root, entry.State)
}

// Unread has an entry, with no more than its branch, for each other worktree that has a plan. It reads no plan.
func (b *Board) Unread() (entries []Entry) {
	for _, tree := range b.options.Repo.Worktrees()[1:] {
		if plans := store.At(tree.Root, b.options.Trust()); stampOf(plans.Path()) != "" || (tree.Missing && strings.HasPrefix(tree.Branch, BranchPrefix)) {
			title := text.Line(cmp.Or(tree.Branch, filepath.Base(tree.Top)))
			entries = append(entries, Entry{Worktree: tree, Plan: earlier.Plan{Kind: earlier.InWorktree, Title: title, Worktree: tree.Root}})
		}
	}
	return entries
}

// Own is the entry of this tree's plan, which has just been looked at.
func (b *Board) Own(now Snapshot) Entry {
	entry := Entry{
		Worktree: repo.Worktree{Root: b.options.Repo.Root}, State: now.State,
		Plan: earlier.Plan{Kind: earlier.Current, Name: store.PlanFile, Title: TitleOf(now.State, now.Text), Status: now.Phase().String(), Markdown: now.Text, Modified: now.Updated},
	}
	entry.Standing = b.Standing(entry)
	return entry
}

// Read reports whether the entry has more than its branch.
func (e Entry) Read() bool { return e.Plan.Name != "" }

// Entries has first the plans that wait for the user, then this tree's, and last the finished; each in the order in which they began.
func (b *Board) Entries(ctx context.Context) (entries []Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The first look does not wait for drift, or for a look at the files.
	again := len(b.known) > 0
	var tips map[string]string
	if again {
		tips = b.options.Repo.History().Tips(ctx)
	}
	mayCompare := again
	for _, tree := range b.options.Repo.Worktrees() {
		entry, has := b.entry(tree)
		if has {
			if again {
				b.findDrift(ctx, &entry, tips)
			}
			if mayCompare && b.findStale(ctx, &entry) {
				mayCompare = false // one tree at a time
			}
			b.known[tree.Root] = entry
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(x, y Entry) int { return cmp.Or(b.rank(x)-b.rank(y), x.Created.Compare(y.Created)) })
	for i := range entries {
		if !entries[i].Finished() {
			entries[i].Overlaps = overlaps(entries[i].changes, entries[i].Root, entries)
		}
	}
	return entries
}

func (b *Board) rank(e Entry) int {
	switch {
	case e.NeedsUser:
		return 0
	case e.Root == b.options.Repo.Root:
		return 1
	case !e.Finished():
		return 2
	}
	return 3
}

func (b *Board) entry(tree repo.Worktree) (_ Entry, has bool) {
	if tree.Missing {
		problem := fmt.Sprintf("its worktree %s is gone, with any uncommitted work; the branch is still there", tree.Top)
		plan := earlier.Plan{Kind: earlier.InWorktree, Name: filepath.Base(tree.Top), Title: text.Line(tree.Branch), Problem: text.Line(problem), Worktree: tree.Root, Branch: tree.Branch}
		return Entry{Worktree: tree, Plan: plan}, strings.HasPrefix(tree.Branch, BranchPrefix)
	}
	plans := store.At(tree.Root, b.options.Trust())
	entry, stamp := b.known[tree.Root], stampOf(plans.Path(), plans.PlanPath())
	if stamp == "" {
		return Entry{}, false
	}
	if stamp != entry.stamp {
		_ = upgrade(context.Background(), plans.Folder, b.options.UserState) // opening the plan reports a failure
		entry = readEntry(plans, stamp)
	}
	// The lease is probed only for a plan that may be open, since a probe keeps it from others for a moment.
	entry.Worktree, entry.Standing = tree, Standing{Wait: RecordedWait(entry.State)}
	if b.options.Running(tree.Root).Exists(standingFile) || b.known[tree.Root].stamp != stamp || b.known[tree.Root].PID != 0 {
		entry.Standing = b.Standing(entry)
	}
	p := &entry.Plan
	p.Name, p.Worktree, p.Branch = filepath.Base(tree.Top), tree.Root, tree.Branch
	p.Running, p.Waiting = entry.PID != 0, entry.NeedsUser
	if tree.Root == b.options.Repo.Root {
		p.Kind, p.Name = earlier.Current, store.PlanFile
	}
	return entry, entry.Task != "" || p.Markdown != "" || p.Problem != ""
}

// stampOf changes whenever one of the files does. It is "" if none is there.
func stampOf(paths ...string) (stamp string) {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			stamp += fmt.Sprint(info.Size(), info.ModTime().UnixNano(), ";")
		}
	}
	return stamp
}

func readEntry(plans store.Store, stamp string) Entry {
	entry := Entry{Plan: earlier.CurrentOf(plans), stamp: stamp}
	replayed, err := plans.Replay()
	if err != nil || replayed.State.Task == "" {
		return entry // the Plan has the problem
	}
	entry.State = replayed.State
	entry.Plan.Status, entry.Plan.Title = entry.Phase().String(), TitleOf(entry.State, entry.Plan.Markdown)
	if entry.WasFinal {
		doc := plan.Parse(entry.Plan.Markdown)
		for _, change := range doc.Changes {
			entry.changes = append(entry.changes, change.Path)
		}
		for _, reference := range doc.References {
			entry.cites = append(entry.cites, reference.Path)
		}
	}
	return entry
}

// TitleOf is a plan's own title once it has one, and until then the start of its task. It is safe to show.
func TitleOf(s state.State, markdown string) string {
	const start = 2000 // bytes, within which a title stands
	title, _, _ := strings.Cut(strings.TrimLeft(text.Clip(s.Task, start), "# \n"), "\n")
	if s.WasFinal && !s.Outline {
		title = cmp.Or(plan.Parse(text.Clip(markdown, start)).Headline(), title)
	}
	return text.Clip(text.Line(title), 400)
}

// Overlaps says which plans in other worktrees change any of the files that the plan at a root does.
func (b *Board) Overlaps(ctx context.Context, root string, changes []plan.Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return overlaps(paths, root, b.Entries(ctx))
}

func overlaps(paths []string, root string, entries []Entry) (sentences []string) {
	for _, other := range entries {
		// What is committed in a checkout itself is already there to build on.
		if other.Root == root || (other.Execution.AllCommitted() && other.Branching == nil) {
			continue
		}
		if shared := common(paths, other.changes); len(shared) > 0 {
			sentences = append(sentences, fmt.Sprintf("“%s” also changes %s", text.Clip(other.Plan.Title, 60), text.Few(shared)))
		}
	}
	return sentences
}

func common(some, others []string) []string {
	shared := slices.DeleteFunc(slices.Clone(some), func(path string) bool { return !slices.Contains(others, path) })
	slices.Sort(shared)
	return slices.Compact(shared)
}

// findDrift asks git only when the branch that a plan builds on has moved.
func (b *Board) findDrift(ctx context.Context, entry *Entry, tips map[string]string) {
	base := entry.Branch
	if entry.Branching != nil {
		base = entry.Branching.Base
	}
	hasBase := entry.Git != nil && entry.Git.Head != ""
	committedInPlace := len(entry.Execution.Commits) > 0 && entry.Branching == nil
	if !hasBase || len(entry.cites) == 0 || committedInPlace {
		entry.Drifted = nil
		return
	}
	if moved := tips[base]; moved != cmp.Or(entry.driftAt, entry.Git.Head) {
		changed, _ := b.options.Repo.History().ChangedOn(ctx, "refs/heads/"+base, entry.Git.Head) // a branch that is gone has no drift to tell
		entry.Drifted, entry.driftAt = common(entry.cites, changed), moved
	}
}

// DriftNote says in a sentence what has drifted, or is "".
func (e Entry) DriftNote() string {
	if len(e.Drifted) == 0 {
		return ""
	}
	return "commits since it began have changed " + text.Few(e.Drifted)
}

// staleEvery is how long the board goes on believing that a tree is as it was verified.
const staleEvery = time.Minute

// Compared is an entry whose files have just been compared with those that were verified. It is slow.
func (b *Board) Compared(ctx context.Context, entry Entry) Entry {
	entry.comparedAt = time.Time{}
	b.findStale(ctx, &entry)
	return entry
}

// findStale reports whether it has looked at the entry's files.
func (b *Board) findStale(ctx context.Context, entry *Entry) bool {
	in, err := repo.At(entry.Root)
	if err != nil || !entry.Execution.Verification.Passed() || time.Since(entry.comparedAt) < staleEvery {
		return false
	}
	entry.Stale, entry.comparedAt = b.options.staleAt(ctx, in, entry.Execution), time.Now()
	return true
}

// Verdict is the verification of the plan's work in the fewest words, with all that weakens it, or "" if none has passed
// or work is under way.
func (e Entry) Verdict() string {
	x, v := e.Execution, e.Execution.Verification
	stale := e.Stale != ""
	treeHasPassed := v.Passed() && !stale
	switch {
	case e.For == ForStep:
		return "" // the files may be changing
	case x.CommitNote() != "":
		return "commit not verified"
	case x.AllCommitted() && x.CommitTree != nil && !treeHasPassed:
		v, stale = &x.CommitTree.Verification, false
	case x.AllCommitted():
		stale = false
	}
	if !v.Passed() {
		return ""
	}
	words, _ := v.Brief(stale)
	return words
}
