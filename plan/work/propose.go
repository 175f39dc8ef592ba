package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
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

	IsPartlyEdited Reason = "these changes are yours, though in a file where the run's lines were edited"
	IsEditedAlike  Reason = "it may be yours, though it seems to go with an edit that goes in"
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
	// Edited are those that go in with all that was changed in them since, because the run's lines were.
	Edited []string
	// Hooked are the files, from the top, that a hook has added, changed or dropped, once the commits are made.
	Hooked []string
	// ReplacedInIndex are those in which the commits took the place of lines that the user had staged.
	ReplacedInIndex []string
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
func (cr Committer) Propose(ctx context.Context, request Request, wording Wording) (*Proposal, error) {
	if err := mayCommit(ctx, cr.work.Repo, request.Branch); err != nil {
		return nil, err
	}
	cr.work.Store.Follow(request.With...)
	now, err := cr.work.Look(ctx)
	if err != nil {
		return nil, err
	}
	t, err := readTree(ctx, cr.work.Repo, cr.work.Store, now.Commit)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Request: request, LeftOut: map[Reason][]string{}, head: now.Head, edition: cr.work.Edition}
	d := draft{p: p, work: cr.work, tree: t, now: now}
	p.pieces = d.toCommit(ctx)
	if err := d.pick(ctx); err != nil {
		return nil, err
	}
	if err := d.stageAll(ctx, wording); err != nil {
		return nil, err
	}
	if p.Check, err = cr.check(ctx, t, now); err != nil {
		return nil, err
	}
	if err := d.noteHandEdits(ctx); err != nil {
		return nil, err
	}
	if len(p.Commits) == 0 {
		return nil, p.nothing()
	}
	p.Signs = cr.work.Repo.AsUser().Signs(ctx)
	return p, nil
}

// mayCommit refuses while a commit would mean more than it says, or would be left half made.
func mayCommit(ctx context.Context, in *repo.Repo, branch string) error {
	if !in.IsGit() {
		return errors.New("this folder is not in a git repository, so there is nothing to commit to; run git init first")
	}
	if unfinished := in.Unfinished(); unfinished != "" {
		return fmt.Errorf("git is in the middle of %s; finish or abort it, then commit", unfinished)
	}
	if branch == "" {
		return nil
	}
	if _, err := in.AsUser().Run(ctx, "", "check-ref-format", "refs/heads/"+branch); err != nil || branch[0] == '-' {
		return fmt.Errorf("%q cannot be the name of a branch; use letters, digits, hyphens and slashes", branch)
	}
	if tip, err := in.History().Tip(ctx, branch); err != nil || tip != "" {
		return cmp.Or(err, fmt.Errorf("the branch %s exists already; choose another name", text.Line(branch)))
	}
	return nil
}

func (p *Proposal) nothing() error {
	if notes := p.Notes(); len(notes) > 0 {
		return fmt.Errorf("%w.\n%s\nA file goes in with --with, or from the Changes tab", ErrNothingToCommit, strings.Join(notes, "\n"))
	}
	return ErrNothingToCommit
}

// On is the branch that gets the commits, or "" for a detached HEAD.
func (p *Proposal) On() string { return cmp.Or(p.Branch, p.head.Branch) }

// Notes name what is left out, a sentence for each reason, and then what goes in with hand edits.
func (p *Proposal) Notes() (notes []string) {
	for _, reason := range []Reason{IsIgnored, IsUnsure, IsUnticked, IsNested, IsPartlyEdited, IsEditedAlike} {
		if files := p.LeftOut[reason]; len(files) > 0 {
			notes = append(notes, fmt.Sprintf("Left out, since %s: %s.", reason, text.Few(files)))
		}
	}
	if len(p.LeftOut[IsUnticked]) > 0 && p.Message == "" {
		notes = append(notes, "The message was written for the whole change.")
	}
	if len(p.Edited) > 0 {
		notes = append(notes, "With the edits made since the run wrote it: "+text.Few(p.Edited)+".")
	}
	return notes
}

// Offer lists the files that the user may want to take in: those that the commit seems to need, or else those
// that have lines of the run's and are left out.
func (p *Proposal) Offer() []string {
	if len(p.Needs) > 0 {
		return slices.DeleteFunc(slices.Clone(p.Needs), func(file string) bool { return strings.HasSuffix(file, "/") })
	}
	return slices.DeleteFunc(slices.Concat(p.HalfEdited(), p.LeftOut[IsIgnored]), secret.IsFile)
}
