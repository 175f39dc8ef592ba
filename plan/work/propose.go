package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// This file works out what a commit would hold. It runs no hook, and moves no ref.

// Request says how to commit. The zero value makes one commit, here, with the plan's message.
type Request struct {
	// Branch is a new branch to make and to commit on, or "".
	Branch  string
	PerStep bool
	// Message, if set, is that of the one commit. With PerStep it stands before each step's subject.
	Message string
	// WholeFiles takes a file as it is, if its changes cannot be parted from the user's own.
	WholeFiles bool
	// With and Without are files or folders, from the root, to take in as they are and to leave out.
	With, Without []string
}

// Commit is one commit, proposed or made.
type Commit struct {
	ID      string // "" until it is made
	Message string
	Paths   []string

	staged entries
	end    int // the index of the piece after its last
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return subject
}

// Reason says why a changed file is in no commit.
type Reason string

// The reasons, as they follow "since".
const (
	IsIgnored  Reason = "git ignores it"
	IsUnsure   Reason = "it changed during a command, perhaps by your hand"
	IsUnticked Reason = "you left it out"
	IsNested   Reason = "it belongs to a repository within this one; commit it there"
)

// Proposal is what a commit would do.
type Proposal struct {
	Request
	*Check
	Commits []Commit
	// LeftOut are the files that the run may have changed, and that no commit takes.
	LeftOut map[Reason][]string
	// Taken are the files that go in as they are, with any changes of the user's.
	Taken []string
	// Hooked are the files, from the top, that a hook has added, changed or dropped, once the commits are made.
	Hooked []string
	// Signs means that git signs the commits, and may ask for a passphrase.
	Signs bool

	head    checkpoint.Head
	pieces  []state.Piece
	omitted map[string]bool
	edition int
}

// ErrNothingToCommit means that HEAD holds all that the run has changed.
var ErrNothingToCommit = errors.New("there is nothing to commit: the run has changed no file, or its changes are committed already")

// Wording gives the message of a commit of some pieces.
type Wording func(pieces []state.Piece, request Request) string

// Propose works out the commits of the run's changes and of the files that the user has picked. Nothing
// else goes in, staged or not, even from the same file. The error may be an *Entangled. It is slow work.
func (w *Work) Propose(ctx context.Context, request Request, wording Wording) (*Proposal, error) {
	if err := w.mayCommit(ctx, request.Branch); err != nil {
		return nil, err
	}
	w.Store.Follow(request.With...)
	now, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	t, err := readTree(ctx, w.Repo, now.Commit)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Request: request, LeftOut: map[Reason][]string{}, head: now.Head, edition: w.Edition}
	p.pieces = w.toCommit(ctx, t)
	if err := w.pick(ctx, p, t, now); err != nil {
		return nil, err
	}
	if err := w.stageAll(ctx, p, t, now, wording); err != nil {
		return nil, err
	}
	if len(p.Commits) == 0 {
		return nil, p.nothing()
	}
	p.Signs = w.Repo.AsUser().Signs(ctx)
	p.Check, err = w.check(ctx, t, now)
	return p, err
}

// mayCommit refuses while a commit would mean more than it says, or would be left half made.
func (w *Work) mayCommit(ctx context.Context, branch string) error {
	if !w.Repo.IsGit() {
		return errors.New("this folder is not in a git repository, so there is nothing to commit to; run git init first")
	}
	if unfinished := w.Repo.Unfinished(); unfinished != "" {
		return fmt.Errorf("git is in the middle of %s; finish or abort it, then commit", unfinished)
	}
	if branch == "" {
		return nil
	}
	if _, err := w.Repo.AsUser().Run(ctx, "", "check-ref-format", "refs/heads/"+branch); err != nil || branch[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a branch; use letters, digits, hyphens and slashes", branch)
	}
	if tip, err := w.Repo.Tip(ctx, branch); err != nil || tip != "" {
		return cmp.Or(err, fmt.Errorf("the branch %s exists already; choose another name", text.Line(branch)))
	}
	return nil
}

// toCommit gives the pieces that a tree lacks. The user may have committed some themselves, or taken a commit back.
func (w *Work) toCommit(ctx context.Context, t *gitTree) []state.Piece {
	pieces := w.Pieces
	if n := len(w.Commits); n > 0 && w.Repo.Descends(ctx, t.commit, w.Commits[n-1].ID) {
		pieces = w.Uncommitted
	}
	pieces = slices.Clone(pieces)
	committed := map[string]bool{}
	for i := len(pieces) - 1; i >= 0; i-- {
		_, pieces[i].Own = state.Split(pieces[i].Own, func(c checkpoint.Change) bool {
			if c.New.HasContent() && isExactly(t.held[w.Repo.Prefix()+c.Path], c.New) {
				committed[c.Path] = true
			}
			return committed[c.Path]
		})
	}
	return pieces
}

// pick decides which files go in whole, and which stay out.
func (w *Work) pick(ctx context.Context, p *Proposal, t *gitTree, now checkpoint.Tree) error {
	var changed []string
	own := net(p.pieces)
	for file, c := range net(claiming(p.pieces, w.UnsureFiles())) {
		if c.Old != c.New && !isExactly(t.held[w.Repo.Prefix()+file], now.Get(file)) {
			changed = append(changed, file)
		}
	}
	picks, err := w.picksOf(p.Request, t, now, changed)
	if err != nil {
		return err
	}
	ignored, err := w.Store.Ignored(ctx, now, changed)
	p.omitted = map[string]bool{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(changed, maps.Keys(picks))))) {
		_, isOwn := own[file]
		var reason Reason
		switch {
		case w.isNested(t, file):
			reason = IsNested
		case picks[file] == state.In:
			p.Taken = append(p.Taken, file)
		case picks[file] == state.Out:
			reason = IsUnticked
		case ignored[file]:
			reason = IsIgnored
		case !isOwn:
			reason = IsUnsure
		}
		if reason == "" {
			continue
		}
		p.omitted[file] = true
		// Ignored data that a test run touched is nobody's idea of a change.
		if unremarkable := ignored[file] && (checkpoint.IsLitter(file) || (!isOwn && !plan.IsSource(file))); !unremarkable {
			p.LeftOut[reason] = append(p.LeftOut[reason], file)
		}
	}
	return err
}

// picksOf gives the user's picks by file, those of a request over those on record.
func (w *Work) picksOf(request Request, t *gitTree, now checkpoint.Tree, changed []string) (map[string]state.Pick, error) {
	picks := map[string]state.Pick{}
	for file, pick := range w.Picks {
		if pick == state.In || (pick == state.Out && slices.Contains(changed, file)) {
			picks[file] = pick
		}
	}
	for _, with := range request.With {
		files := w.filesAt(t, now, with)
		if len(files) == 0 {
			return nil, BadPath{with, "is no file of this tree; give a path such as 'ultraplan diff --stat' lists"}
		}
		for _, file := range files {
			picks[file] = state.In
		}
	}
	for _, without := range request.Without {
		files := slices.DeleteFunc(slices.AppendSeq(slices.Clone(changed), maps.Keys(picks)), func(file string) bool { return !covers(without, file) })
		if len(files) == 0 && len(w.filesAt(t, now, without)) == 0 {
			return nil, BadPath{without, "is no file of this tree; give a path such as 'ultraplan diff --stat' lists"}
		}
		for _, file := range files {
			picks[file] = state.Out
		}
	}
	return picks, nil
}

// filesAt lists the file at a path, or those below it but for litter and secrets, whether a tree has them or the working one.
func (w *Work) filesAt(t *gitTree, now checkpoint.Tree, at string) (files []string) {
	if _, held := t.held[w.Repo.Prefix()+at]; held || now.Get(at).Exists() {
		return []string{at}
	}
	for file := range now.Files() {
		if covers(at, file) && !checkpoint.IsLitter(file) && !secret.IsFile(file) {
			files = append(files, file)
		}
	}
	for name, entry := range t.held {
		file := strings.TrimPrefix(name, w.Repo.Prefix())
		if covers(w.Repo.Prefix()+at, name) && entry.Mode != gitlink && t.flags[name] == "" {
			files = append(files, file)
		}
	}
	return files
}

func (w *Work) isNested(t *gitTree, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(w.Repo.Root, dir, ".git")); err == nil {
			return true
		}
	}
	return t.inSubmodule(w.Repo.Prefix() + file)
}

// stageAll adds to a proposal a commit for each part of its pieces. The files that go in whole go into the last.
func (w *Work) stageAll(ctx context.Context, p *Proposal, t *gitTree, now checkpoint.Tree, wording Wording) error {
	taken := setOf(p.Taken)
	var entangled []string
	start := 0
	for _, end := range p.ends() {
		from, errFrom := w.Without(ctx, now, p.pieces[start:])
		to, errTo := w.Without(ctx, now, p.pieces[end:])
		if err := cmp.Or(errFrom, errTo); err != nil {
			return err
		}
		changes := slices.DeleteFunc(checkpoint.Between(from, to), func(c checkpoint.Change) bool {
			return c.IsFolder() || p.omitted[c.Path] || taken[c.Path]
		})
		if end == len(p.pieces) {
			changes = append(changes, w.asTheyAre(p.Taken, t, now)...)
		}
		staged, tangled, err := w.stage(ctx, t, changes, taken)
		if err != nil {
			return err
		}
		entangled = append(entangled, tangled...)
		t.change(staged)
		if len(staged) > 0 {
			commit := Commit{Message: wording(p.pieces[start:end], p.Request), staged: staged, end: end}
			for _, name := range slices.Sorted(maps.Keys(staged)) {
				commit.Paths = append(commit.Paths, strings.TrimPrefix(name, w.Repo.Prefix()))
			}
			p.Commits = append(p.Commits, commit)
		}
		start = end
	}
	if len(entangled) > 0 && !p.WholeFiles {
		return &Entangled{slices.Compact(slices.Sorted(slices.Values(entangled)))}
	}
	return nil
}

// ends has, for each commit, the index of the piece after its last.
func (p *Proposal) ends() (ends []int) {
	step, begun := 0, false
	for i, piece := range p.pieces {
		if len(piece.Files()) == 0 {
			continue
		}
		if p.PerStep && begun && piece.Step != step {
			ends = append(ends, i)
		}
		step, begun = piece.Step, true
	}
	return append(ends, len(p.pieces))
}

// asTheyAre gives changes that make some files what they are now, whatever a tree has.
func (w *Work) asTheyAre(files []string, t *gitTree, now checkpoint.Tree) (changes []checkpoint.Change) {
	for _, file := range files {
		c := checkpoint.Change{Path: file, New: now.Get(file)}
		held := t.held[w.Repo.Prefix()+file]
		if !c.New.Exists() {
			c.Old = checkpoint.Version{Mode: 0o644, Unheld: true}
		}
		if !isExactly(held, c.New) {
			changes = append(changes, c)
		}
	}
	return changes
}

func (p *Proposal) nothing() error {
	if notes := p.Notes(); len(notes) > 0 {
		return fmt.Errorf("%w.\n%s\nA file goes in with --with, or with a tick in Changes", ErrNothingToCommit, strings.Join(notes, "\n"))
	}
	return ErrNothingToCommit
}

// On is the branch that gets the commits, or "" for a detached HEAD.
func (p *Proposal) On() string { return cmp.Or(p.Branch, p.head.Branch) }

// Notes name what is left out, a sentence for each reason.
func (p *Proposal) Notes() (notes []string) {
	for _, reason := range []Reason{IsIgnored, IsUnsure, IsUnticked, IsNested} {
		if files := p.LeftOut[reason]; len(files) > 0 {
			notes = append(notes, fmt.Sprintf("Left out, since %s: %s.", reason, text.Few(files)))
		}
	}
	return notes
}

// Offer lists the files that the user may want to take in: those that the commit seems to need, or else those of the run's that git ignores.
func (p *Proposal) Offer() []string {
	if len(p.Needs) > 0 {
		return slices.DeleteFunc(slices.Clone(p.Needs), func(file string) bool { return strings.HasSuffix(file, "/") })
	}
	return slices.DeleteFunc(slices.Clone(p.LeftOut[IsIgnored]), secret.IsFile)
}
