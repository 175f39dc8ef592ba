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
// Ignored data may be as it now is, but for the files that are named.
type Verifier func(ctx context.Context, tree checkpoint.Tree, named []string) (*state.Verification, error)

// Check is how the tree of a commit stands.
type Check struct {
	// Verification ran on exactly that tree. It is nil if none has.
	Verification *state.Verification
	// Differs are the files that the working tree has otherwise. Needs are those of them for want of which it may have failed.
	Differs, Needs []string
	// Obstacle says why that tree cannot be verified, or is "".
	Obstacle string

	work *Work
	tree *gitTree
	now  checkpoint.Tree
	// around stands for the files outside the plan's folder, as they were compared.
	around string
	// ignored has, for the files among Differs that git ignores, the versions that a verification is to find.
	ignored map[string]checkpoint.Version
	// converted are the files among Differs that a checkout would not give back as they are.
	converted []string
	// scripts are the files that may be run, and that the tree has with another mode.
	scripts []string
	// stale is the build output among Differs that was made from files which the tree lacks.
	stale []string
	// unrecorded means that Differs has what no checkpoint shows: build output, or a folder.
	unrecorded bool
}

// Due reports whether a verification could tell more.
func (c *Check) Due() bool { return c.Verification == nil && c.Obstacle == "" }

// Passed reports whether no command failed anew on exactly that tree. With old failures it is still not verified.
func (c *Check) Passed() bool { return c.Verification.Passed() }

// Doubt says why the tree has not passed, or gives "".
func (c *Check) Doubt() string {
	switch {
	case c.Passed():
		return ""
	case c.Obstacle != "":
		return c.Obstacle
	case c.Verification == nil:
		return "the verification has not run on its files"
	case c.Verification.Obstacle() != "":
		return c.Verification.Verdict() + "; " + c.Verification.Obstacle()
	case len(c.converted) > 0:
		return fmt.Sprintf("%s; git stores %s otherwise, through a filter or with other line ends or another mode", c.Verification.Verdict(), text.Few(c.converted))
	case len(c.Needs) > 0:
		return fmt.Sprintf("%s; it may need %s, which it leaves out", c.Verification.Verdict(), text.Few(c.Needs))
	}
	return c.Verification.Verdict()
}

// check compares a tree with the working one, and finds a verification that has run on it. It runs none.
func (cr Committer) check(ctx context.Context, t *gitTree, now checkpoint.Tree) (*Check, error) {
	c := &Check{work: cr.work, tree: t, now: now, around: cr.work.Repo.Around(ctx), ignored: map[string]checkpoint.Version{}}
	untracked, err := c.compareTracked(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.compareUntracked(ctx, untracked); err != nil {
		return nil, err
	}
	if err := c.compareConverted(ctx); err != nil {
		return nil, err
	}
	slices.Sort(c.Differs)
	c.Differs = slices.Compact(c.Differs)
	switch {
	case len(plan.Parse(cr.work.Origin.Text).Without(cr.work.Origin.Lacking).Verification.Commands) == 0:
		c.Obstacle = "the plan names no command to run"
	case c.Obstacle != "":
	case c.ranOn(ctx):
		c.Verification = cr.work.Verification
	case cr.work.CommitTree != nil:
		id, err := t.id(ctx)
		if id == cr.work.CommitTree.ID {
			c.Verification = &cr.work.CommitTree.Verification
		}
		return c, err
	}
	return c, nil
}

// compareTracked notes the tree's files that the working tree has otherwise, and gives the files that the tree lacks.
func (c *Check) compareTracked(ctx context.Context) (untracked []string, err error) {
	t, prefix := c.tree, c.work.Repo.Prefix()
	// Only git can tell of a file whose bytes differ, since filters and settings have a say.
	askGit, missing := prefix != "", 0
	for range t.names {
		missing++
	}
	for file, version := range c.now.Files() {
		switch entry := t.entry(file); {
		case entry == repo.Entry{}:
			untracked = append(untracked, file)
			continue
		case isExactly(entry, version):
		case t.flags[prefix+file] != "":
			c.Differs = append(c.Differs, file)
		case entry.Mode != version.GitMode() && slices.Contains([]string{"", ".sh"}, path.Ext(file)):
			askGit, c.scripts = true, append(c.scripts, file)
		default:
			askGit = true
		}
		missing--
	}
	if !askGit && missing == 0 {
		return untracked, nil
	}
	err = t.inIndex(ctx, t.changed, func(git repo.UserGit) error {
		out, err := git.Run(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=untracked")
		for _, record := range repo.Records(out) {
			c.noteStatus(record[1], record[3:])
		}
		return err
	})
	return slices.DeleteFunc(untracked, func(file string) bool { return t.inSubmodule(prefix + file) }), err
}

// compareConverted notes the run's files and the scripts that git calls unchanged, and that a checkout would have otherwise.
func (c *Check) compareConverted(ctx context.Context) error {
	var doubtful []string
	known := setOf(c.Differs)
	for _, file := range slices.AppendSeq(slices.Clone(c.scripts), maps.Keys(Net(c.work.Pieces))) {
		if c.tree.holds(file) && !known[file] && !isExactly(c.tree.entry(file), c.now.Get(file)) {
			doubtful = append(doubtful, file)
		}
	}
	slices.Sort(doubtful)
	changes, err := c.checkOut(ctx, slices.Compact(doubtful))
	for _, change := range changes {
		if change.New != c.now.Get(change.Path) {
			c.converted = append(c.converted, change.Path)
		}
	}
	c.Differs = append(c.Differs, c.converted...)
	return err
}

func isExactly(entry repo.Entry, version checkpoint.Version) bool {
	if !version.Exists() {
		return entry == repo.Entry{}
	}
	return checkpoint.ParseID(entry.Blob) == version.ID && entry.Mode == version.GitMode()
}

// noteStatus takes in how git's status has a file in the working tree.
func (c *Check) noteStatus(status byte, name string) {
	file, within := strings.CutPrefix(name, c.work.Repo.Prefix())
	switch {
	case status == ' ', c.work.Store.Owns(file), strings.HasPrefix(c.work.Repo.Prefix(), name):
	case !within:
		c.Obstacle = text.Line(name) + ", outside the plan's folder, has changes that the commit lacks"
	case c.tree.at(name).Mode == gitlink:
		c.Obstacle = "the submodule " + text.Line(name) + " has changes that the commit lacks"
	case status != '?':
		c.Differs = append(c.Differs, file)
	}
}

func (t *gitTree) inSubmodule(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if t.at(dir).Mode == gitlink {
			return true
		}
	}
	return false
}

// ranOn reports whether the working tree's verification ran on exactly the tree of a check.
func (c *Check) ranOn(ctx context.Context) bool {
	v := c.work.Verification
	if v == nil || v.Unsettled || c.unrecorded || v.Around != c.around {
		return false
	}
	verified, err := c.work.Basis().verifiedTree(ctx, c.now)
	if err != nil {
		return false
	}
	since, err := c.work.Basis().Differing(ctx, verified, c.now)
	return err == nil && !slices.ContainsFunc(slices.Concat(since, c.Differs), func(file string) bool {
		return !isExactly(c.tree.entry(file), verified.Get(file))
	})
}

// Verify runs the verification on the tree of a check, if that is due. Only ctx and the journal make it fail.
func (cr Committer) Verify(ctx context.Context, c *Check, verify Verifier) error {
	if !c.Due() {
		return nil
	}
	id, err := c.tree.id(ctx)
	var tree checkpoint.Tree
	if err == nil {
		tree, err = c.checkedOut(ctx)
	}
	if err == nil {
		held := slices.DeleteFunc(slices.Clone(c.Differs), func(file string) bool { return !c.tree.holds(file) })
		c.Verification, err = verify(ctx, tree, held)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		c.Obstacle = "the verification could not run on its files: " + err.Error()
		return nil
	case cr.work.Repo.Around(ctx) != c.around:
		c.Verification, c.Obstacle = nil, "files outside the plan's folder changed while it was verified"
		return nil
	case c.Passed():
		return cr.work.record(state.TreeVerified{ID: id, Verification: *c.Verification})
	case c.Verification.Obstacle() != "":
		return nil
	}
	candidates := slices.DeleteFunc(slices.Clone(c.Differs), func(file string) bool {
		return secret.IsFile(file) || checkpoint.IsLitter(file) || slices.Contains(c.converted, file) || slices.Contains(c.stale, file)
	})
	added, err := c.addedText(ctx)
	c.Needs = (added + "\n" + mentions(c.Verification.Last().Output)).among(candidates)
	if len(c.Needs) == 0 {
		c.Needs = candidates
	}
	c.Needs = innermost(c.Needs)
	return err
}

// innermost is some sorted paths, less the folders that hold another of them.
func innermost(paths []string) (rest []string) {
	for i, path := range paths {
		if i+1 == len(paths) || !covers(path, paths[i+1]) {
			rest = append(rest, path)
		}
	}
	return rest
}

// checkedOut gives the working tree with the files that differ as a checkout of the check's tree would have them.
func (c *Check) checkedOut(ctx context.Context) (checkpoint.Tree, error) {
	var changes []checkpoint.Change
	var held []string
	for _, file := range c.Differs {
		if c.tree.holds(file) {
			held = append(held, file)
			continue
		}
		changes = append(changes, checkpoint.Change{Path: file, New: c.ignored[file]})
		for dir := path.Dir(path.Clean(file)); dir != "."; dir = path.Dir(dir) {
			changes = append(changes, checkpoint.Change{Path: dir + "/"}) // it goes if nothing is left in it
		}
	}
	versions, err := c.checkOut(ctx, held)
	return c.now.With(append(changes, versions...)), err
}

// checkOut gives the changes that make some files what a checkout of the check's tree would.
func (c *Check) checkOut(ctx context.Context, held []string) (changes []checkpoint.Change, err error) {
	if len(held) == 0 {
		return nil, nil
	}
	err = scratch(func(dir string) error {
		files := entries{}
		for _, file := range held {
			files[c.tree.name(file)] = c.tree.entry(file)
		}
		git := c.work.Repo.AsUser().WithIndex(filepath.Join(dir, "index"))
		if err := files.write(ctx, git, 0); err != nil {
			return err
		}
		if _, err := git.Run(ctx, "", "checkout-index", "--all", "--prefix="+dir+"/tree/"); err != nil {
			return err
		}
		var contents [][]byte
		for _, file := range held {
			name := c.tree.name(file)
			data, err := readFileOrLink(filepath.Join(dir, "tree", name))
			if err != nil {
				return err
			}
			entry := repo.Entry{Mode: files[name].Mode, Blob: checkpoint.Identify(data).String()}
			changes = append(changes, checkpoint.Change{Path: file, New: checkpoint.VersionOf(file, entry, c.now.Get(file))})
			contents = append(contents, data)
		}
		return c.work.Store.Put(ctx, contents...)
	})
	return changes, err
}

func readFileOrLink(file string) ([]byte, error) {
	if info, err := os.Lstat(file); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(file)
		return []byte(target), err
	}
	return os.ReadFile(file)
}

// verifyHead checks the tree of the present commit, or with staged that of the index, and verifies it if that is due.
func (cr Committer) verifyHead(ctx context.Context, staged bool, verify Verifier) (*Check, error) {
	now, err := cr.work.Look(ctx)
	if err != nil {
		return nil, err
	}
	t, err := readTree(ctx, cr.work.Repo, cr.work.Store, now.Commit)
	if err != nil {
		return nil, err
	}
	for _, d := range t.staged {
		if staged {
			t.changed[d.Path] = d.New
		}
	}
	c, err := cr.check(ctx, t, now)
	if err != nil {
		return nil, err
	}
	return c, cr.Verify(ctx, c, verify)
}
