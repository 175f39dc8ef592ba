package sandbox

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
)

// finding is a file or folder that needs protection.
type finding struct {
	hide   bool // else it is read-only
	folder bool
	secret bool // it is hidden only if git does not track it and no command made it
	socket bool
	target string // where it leads, if it is a link; no mount can hold a link
}

type findings map[string]finding

// opening is the findings with some secret files read-only in place of hidden. One that a rule denies stays hidden.
func (found findings) opening(files []string) findings {
	opened := maps.Clone(found)
	for _, path := range files {
		if f := opened[path]; f.secret && !f.socket {
			f.hide = false
			opened[path] = f
		}
	}
	return opened
}

// watch finds what to protect, before and after each command. It lists a folder again only when it has changed.
// A box and its layers share one.
type watch struct {
	tree   string
	policy *permit.Policy
	// code are the folders that are searched by names and rules, and others those searched by rules alone.
	code, others []string
	// obeyed are paths whose content is run outside the sandbox whatever they are called: hooks, and programs on PATH.
	obeyed []string

	mu       sync.Mutex // guards the rest
	notices  *disk.Notices
	listings map[string]listing
	exposed  map[string]bool // whether a file named like a secret may be read
}

// listing is what a folder held when it was last listed.
type listing struct {
	changed, listed time.Time
	noticed         bool // the system tells of each change to it, so that it need not be looked at
	folders         []string
	found           findings
}

// clockGrain is more than the step of any common file system's clock.
const clockGrain = 2 * time.Second

func newWatch(spec Spec, git repo.Layout, fixed view) *watch {
	w := &watch{tree: spec.Tree, policy: spec.Policy, listings: map[string]listing{}, exposed: map[string]bool{}}
	w.notices = disk.NewNotices(disk.Names)
	w.code = append([]string{spec.Tree}, spec.Added...)
	if git.Top != "" && git.Top != spec.Tree && fixed.shows(git.Top) {
		w.code[0] = git.Top
	}
	self, _ := os.Executable() // the view has found it
	for _, path := range slices.Concat(git.Folders, git.Settings, spec.Env.SearchPath(), []string{self}) {
		if resolved := disk.Resolve(path); resolved != spec.Tree && within(spec.Tree, resolved) {
			w.obeyed = append(w.obeyed, resolved)
		}
	}
	for _, dir := range spec.Policy.DeniedPlaces("Read") {
		inCode := slices.ContainsFunc(w.code, func(root string) bool { return within(root, dir) })
		if !inCode && dir != "/" && fixed.shows(dir) {
			w.others = append(w.others, dir)
		}
	}
	return w
}

// scan lists what must be protected now.
func (w *watch) scan(ctx context.Context) findings {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.search(ctx)
	var unknown []string
	for path, f := range found {
		if _, known := w.exposed[path]; f.secret && !known {
			unknown = append(unknown, path)
		}
	}
	// Covering a tracked file would break git diff, and git show would print it anyway.
	if tracked := repo.Tracked(ctx, unknown); ctx.Err() == nil {
		for _, path := range unknown {
			w.exposed[path] = tracked[path]
		}
	}
	maps.DeleteFunc(found, func(path string, f finding) bool { return f.secret && w.exposed[path] })
	return found
}

// created lists the protected paths that are new since a scan. A secret file that a command owns is in sight from now on.
func (w *watch) created(ctx context.Context, before findings, owns func(path string) bool) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var paths []string
	for path, f := range w.search(ctx) {
		was, existed := before[path]
		switch {
		case existed && was.target == f.target, !within(w.tree, path):
		case !f.secret:
			relative, _ := filepath.Rel(w.tree, path)
			paths = append(paths, relative)
		case !existed && f.target == "" && owns(path):
			w.exposed[path] = true
		}
	}
	slices.Sort(paths)
	return paths
}

func (w *watch) search(ctx context.Context) findings {
	w.heedNotices()
	found := findings{}
	for _, dir := range w.code {
		w.walk(ctx, dir, true, found)
	}
	for _, dir := range w.others {
		w.walk(ctx, dir, false, found)
	}
	// These may lie in folders that the walk leaves out.
	for _, path := range slices.Concat(w.code, w.others, w.obeyed, w.policy.DeniedPlaces("Edit")) {
		if info, err := os.Lstat(path); err == nil {
			w.classify(path, info.Mode().Type(), false, found)
		}
	}
	// What a protected link leads to needs the same protection.
	for _, f := range maps.Clone(found) {
		resolved := disk.Resolve(f.target)
		info, err := os.Stat(resolved)
		if f.target == "" || err != nil || within(resolved, w.tree) || (f.secret && !info.Mode().IsRegular()) {
			continue
		}
		if other, listed := found[resolved]; !listed || (f.hide && !other.hide) {
			found[resolved] = finding{hide: f.hide, secret: f.secret, folder: info.IsDir()}
		}
	}
	return found
}

// heedNotices forgets the listings of the folders that have changed.
func (w *watch) heedNotices() {
	changes, complete := w.notices.Take()
	if !complete {
		clear(w.listings)
	}
	// A listing leads to those below it, so it goes last.
	for _, dir := range changes.Replaced {
		w.forgetAll(dir)
	}
	for _, dir := range changes.Changed {
		delete(w.listings, dir)
	}
}

func (w *watch) forgetAll(dir string) {
	for _, inner := range w.listings[dir].folders {
		w.forgetAll(inner)
	}
	delete(w.listings, dir)
}

func (w *watch) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notices.Close()
}

func (w *watch) walk(ctx context.Context, dir string, byName bool, found findings) {
	l, known := w.listings[dir]
	if !l.noticed {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || ctx.Err() != nil {
			return
		}
		if changed := changeTime(info); !known || !changed.Equal(l.changed) || l.listed.Sub(changed) < clockGrain {
			noticed := w.notices.Follow(dir)
			l = w.list(dir, byName)
			l.changed, l.noticed = changed, noticed
			w.listings[dir] = l
		}
	}
	maps.Copy(found, l.found)
	for _, inner := range l.folders {
		w.walk(ctx, inner, byName, found)
	}
}

func (w *watch) list(dir string, byName bool) listing {
	l := listing{listed: time.Now(), found: findings{}}
	entries, err := os.ReadDir(dir)
	if err != nil || !canList(dir) {
		// Its owner could open it again from inside, and what it holds is not known.
		l.found[dir] = finding{hide: true, folder: true}
		return l
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		w.classify(path, entry.Type(), byName, l.found)
		if entry.IsDir() && !l.found[path].hide && !unsearched(path) {
			l.folders = append(l.folders, path)
		}
	}
	return l
}

// unsearched reports whether a folder holds git's data, installed packages or build
// output. They are large, and their certificates and editor settings are not the user's.
func unsearched(dir string) bool {
	switch filepath.Base(dir) {
	case ".git", repo.OwnFolder, "node_modules", "site-packages", "__pycache__":
		return true
	case "target":
		return exists(filepath.Join(dir, "CACHEDIR.TAG"))
	}
	return false
}

// classify adds a path to the findings if it needs protection.
func (w *watch) classify(path string, kind fs.FileMode, byName bool, found findings) {
	name := filepath.Base(path)
	f := finding{folder: kind.IsDir(), socket: kind == fs.ModeSocket}
	switch {
	case w.policy.Denies("Read", path):
		f.hide = true
	case byName && (f.socket || (!f.folder && secret.IsFile(name) && name != "cacert.pem")):
		f.hide = true
		f.secret = true
	case byName && grant.IsControlName(name), slices.Contains(w.obeyed, path):
	case !w.policy.Denies("Edit", path) || (path != w.tree && w.policy.Denies("Edit", filepath.Dir(path))):
		return
	}
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		f.target = target
	} else if err == nil {
		f.target = filepath.Dir(path) + "/" + target
	}
	found[path] = f
}
