package work

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// This file decides whether the tree of a commit is verified.

// Verifier runs the plan's commands on a tree, and leaves the working tree's files as they are.
type Verifier func(ctx context.Context, tree checkpoint.Tree) (*state.Verification, error)

// Check is how the tree of a commit stands.
type Check struct {
	// Verification ran on exactly that tree. It is nil if none has.
	Verification *state.Verification
	// Differs are the files that the working tree has otherwise. Needs are those of them for want of which it may have failed.
	Differs, Needs []string
	// Obstacle says why that tree cannot be verified, or is "".
	Obstacle string

	tree *gitTree
	now  checkpoint.Tree
	// ignored has, for the files among Differs that git ignores, the versions that a verification is to find.
	ignored map[string]checkpoint.Version
}

// Due reports whether a verification could tell more.
func (c *Check) Due() bool { return c.Verification == nil && c.Obstacle == "" }

// Verified reports whether the verification passed on exactly that tree.
func (c *Check) Verified() bool { return c.Verification.Passed() }

// Doubt says why the tree is not verified, or gives "".
func (c *Check) Doubt() string {
	switch {
	case c.Verified():
		return ""
	case c.Obstacle != "":
		return c.Obstacle
	case c.Verification == nil:
		return "the verification has not run on its files"
	case len(c.Needs) > 0:
		return fmt.Sprintf("%s; it may need %s, which it leaves out", c.Verification.Verdict(), text.Few(c.Needs))
	}
	return c.Verification.Verdict()
}

// check compares a tree with the working one, and finds a verification that has run on it. It runs none.
func (w *Work) check(ctx context.Context, t *gitTree, now checkpoint.Tree) (*Check, error) {
	c := &Check{tree: t, now: now, ignored: map[string]checkpoint.Version{}}
	untracked, err := w.compareTracked(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := w.compareUntracked(ctx, c, untracked); err != nil {
		return nil, err
	}
	slices.Sort(c.Differs)
	switch {
	case len(plan.Parse(w.Origin.Text).Verification.Commands) == 0:
		c.Obstacle = "the plan names no command"
	case c.Obstacle != "":
	case w.ranOn(ctx, c):
		c.Verification = w.Verification
	case w.CommitTree != nil:
		id, err := t.id(ctx)
		if id == w.CommitTree.ID {
			c.Verification = &w.CommitTree.Verification
		}
		return c, err
	}
	return c, nil
}

// compareTracked notes the tree's files that the working tree has otherwise, and gives the files that the tree lacks.
func (w *Work) compareTracked(ctx context.Context, c *Check) (untracked []string, err error) {
	t, prefix := c.tree, w.Repo.Prefix()
	// Only git can tell of a file whose bytes differ, since filters and settings have a say.
	askGit, found := prefix != "", 0
	for file, version := range c.now.Files() {
		entry, held := t.held[prefix+file]
		switch {
		case !held:
			untracked = append(untracked, file)
			continue
		case isExactly(entry, version):
		case t.flags[prefix+file] != "":
			c.Differs = append(c.Differs, file)
		default:
			askGit = true
		}
		found++
	}
	if !askGit && found == len(t.held) {
		return untracked, nil
	}
	err = t.inIndex(ctx, t.changed, func(git repo.UserGit) error {
		out, err := git.Run(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=untracked")
		for _, record := range repo.Records(out) {
			w.noteStatus(c, record[1], record[3:])
		}
		return err
	})
	return slices.DeleteFunc(untracked, func(file string) bool { return t.inSubmodule(prefix + file) }), err
}

func isExactly(entry repo.Entry, version checkpoint.Version) bool {
	if !version.Exists() {
		return entry == repo.Entry{}
	}
	return checkpoint.ParseID(entry.Blob) == version.ID && entry.Mode == version.GitMode()
}

// noteStatus takes in how git's status has a file in the working tree.
func (w *Work) noteStatus(c *Check, status byte, name string) {
	file, within := strings.CutPrefix(name, w.Repo.Prefix())
	switch {
	case status == ' ', w.Store.Owns(file), strings.HasPrefix(w.Repo.Prefix(), name):
	case !within:
		c.Obstacle = text.Line(name) + ", outside the plan's folder, has changes that the commit lacks"
	case c.tree.held[name].Mode == gitlink:
		c.Obstacle = "the submodule " + text.Line(name) + " has changes that the commit lacks"
	case status != '?':
		c.Differs = append(c.Differs, file)
	}
}

func (t *gitTree) inSubmodule(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if t.held[dir].Mode == gitlink {
			return true
		}
	}
	return false
}

// compareUntracked notes the files that a tree lacks. What git ignores belongs to the user's set-up, as .env and the
// dependencies do, unless the work made it, or it is code that the work changed or mentions.
func (w *Work) compareUntracked(ctx context.Context, c *Check, untracked []string) error {
	ignored, err := w.Store.Ignored(ctx, c.now, untracked)
	if err != nil {
		return err
	}
	changed := net(w.WithUnsure().Pieces)
	var code []string
	for _, file := range untracked {
		change, isChanged := changed[file]
		switch {
		case !ignored[file]:
			c.Differs = append(c.Differs, file)
		case checkpoint.IsLitter(file), secret.IsFile(file):
		case isChanged && (!change.Old.Exists() || plan.IsSource(file)):
			c.ignored[file] = change.Old
		case plan.IsSource(file) && !c.now.Remakes(file):
			code = append(code, file)
		}
	}
	mentioned, err := w.mentioned(ctx, c.now, code, "")
	for _, file := range mentioned {
		c.ignored[file] = checkpoint.Version{}
	}
	maps.DeleteFunc(c.ignored, func(file string, version checkpoint.Version) bool { return c.now.Get(file) == version })
	c.Differs = slices.AppendSeq(c.Differs, maps.Keys(c.ignored))
	return err
}

// mentioned lists those of some files whose names, less the extension, stand in a text or in the lines that the work added.
func (w *Work) mentioned(ctx context.Context, now checkpoint.Tree, files []string, more string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	changes, err := w.ChangesIn(ctx, now, Scope{})
	words := setOf(word().FindAllString(more, -1))
	for _, f := range changes.Files {
		for _, hunk := range f.Hunks {
			maps.Copy(words, setOf(word().FindAllString(strings.Join(f.After[hunk.New.Start:hunk.New.End], ""), -1)))
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		name, _, _ := strings.Cut(path.Base(file), ".")
		return !words[name]
	}), err
}

var word = text.NewPattern(`[\w-]+`)

// ranOn reports whether the working tree's verification ran on exactly the tree of a check.
func (w *Work) ranOn(ctx context.Context, c *Check) bool {
	v := w.Verification
	if v == nil || v.Unsettled {
		return false
	}
	verified, err := w.verifiedTree(ctx, c.now)
	if err != nil {
		return false
	}
	since, err := w.Differing(ctx, verified, c.now)
	return err == nil && !slices.ContainsFunc(slices.Concat(since, c.Differs), func(file string) bool {
		return !isExactly(c.tree.held[w.Repo.Prefix()+file], verified.Get(file))
	})
}

// Verify runs the verification on the tree of a check, if that is due. Only ctx and the journal make it fail.
func (w *Work) Verify(ctx context.Context, c *Check, verify Verifier) error {
	if !c.Due() {
		return nil
	}
	id, err := c.tree.id(ctx)
	var tree checkpoint.Tree
	if err == nil {
		tree, err = w.checkedOut(ctx, c)
	}
	if err == nil {
		c.Verification, err = verify(ctx, tree)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		c.Obstacle = "the verification could not run on its files: " + err.Error()
		return nil
	case c.Verified():
		return w.record(state.TreeVerified{ID: id, Verification: *c.Verification})
	}
	candidates := slices.DeleteFunc(slices.Clone(c.Differs), secret.IsFile)
	c.Needs, err = w.mentioned(ctx, c.now, candidates, c.Verification.Last().Output)
	if len(c.Needs) == 0 {
		c.Needs = candidates
	}
	return err
}

// checkedOut gives the working tree with the files that differ as a checkout of the check's tree would have them.
func (w *Work) checkedOut(ctx context.Context, c *Check) (checkpoint.Tree, error) {
	var changes []checkpoint.Change
	var held []string
	for _, file := range c.Differs {
		if _, isHeld := c.tree.held[w.Repo.Prefix()+file]; isHeld {
			held = append(held, w.Repo.Prefix()+file)
		} else {
			changes = append(changes, checkpoint.Change{Path: file, New: c.ignored[file]})
		}
	}
	if len(held) == 0 {
		return c.now.With(changes), nil
	}
	err := scratch(func(dir string) error {
		files := entries{}
		for _, name := range held {
			files[name] = c.tree.held[name]
		}
		git := w.Repo.AsUser().WithIndex(filepath.Join(dir, "index"))
		if err := files.write(ctx, git, 0); err != nil {
			return err
		}
		if _, err := git.Run(ctx, "", "checkout-index", "--all", "--prefix="+dir+"/tree/"); err != nil {
			return err
		}
		var contents [][]byte
		for _, name := range held {
			data, err := readFileOrLink(filepath.Join(dir, "tree", name))
			if err != nil {
				return err
			}
			file, entry := strings.TrimPrefix(name, w.Repo.Prefix()), repo.Entry{Mode: files[name].Mode, Blob: checkpoint.Identify(data).String()}
			changes = append(changes, checkpoint.Change{Path: file, New: checkpoint.VersionOf(file, entry, c.now.Get(file))})
			contents = append(contents, data)
		}
		return w.Store.Put(ctx, contents...)
	})
	return c.now.With(changes), err
}

func readFileOrLink(file string) ([]byte, error) {
	if info, err := os.Lstat(file); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(file)
		return []byte(target), err
	}
	return os.ReadFile(file)
}

// verifyHead checks the tree of the present commit, or with staged that of the index, and verifies it if that is due.
func (w *Work) verifyHead(ctx context.Context, staged bool, verify Verifier) (*Check, error) {
	now, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	t, err := readTree(ctx, w.Repo, now.Commit)
	if err != nil {
		return nil, err
	}
	for _, d := range t.staged {
		if staged {
			t.change(entries{d.Path: d.New})
		}
	}
	c, err := w.check(ctx, t, now)
	if err != nil {
		return nil, err
	}
	return c, w.Verify(ctx, c, verify)
}
