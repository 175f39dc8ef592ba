package checkpoint

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file knows what can be made again, and what git ignores.

var (
	// caches are never anyone's work, whatever git says of them.
	caches = text.Set(`__pycache__ .pytest_cache .mypy_cache .ruff_cache .hg .jj .svn`)
	// dependencies are installed, unless git tracks them.
	dependencies = text.Set(`node_modules bower_components .venv`)
	// outputs are installed or built, if git ignores them.
	outputs = text.Set(`vendor Pods deps target build dist _build .build obj DerivedData coverage htmlcov .cache .gradle .tox .nox
		.next .nuxt .svelte-kit .turbo .parcel-cache .dart_tool .zig-cache .terraform .stack-work dist-newstyle`)
	// signs are files by which a tool marks a folder of any name as its own.
	signs = []string{"pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"}

	litter = text.NewPattern(`(\.(log|pyc|o|class|tsbuildinfo|sw[a-p])|~|(^|/)\.(DS_Store|coverage|eslintcache))$`)
)

// IsLitter reports whether a file is of a kind that tools leave about, so that nobody cares to see it change if git ignores it.
func IsLitter(file string) bool { return litter().MatchString(file) }

// passesOver says whether a scan leaves a folder out. One that has been entered before always is again.
func (s *scan) passesOver(dir string, old *folder) bool {
	name := path.Base(dir)
	if remade, decided := s.remade[dir]; decided || caches[name] {
		return remade || caches[name]
	}
	if old != nil && !old.passedOver {
		return false
	}
	stillMarked := old != nil && slices.ContainsFunc(signs, func(sign string) bool { return s.has(dir + sign) })
	if dependencies[name] || outputs[name] || stillMarked {
		s.undecided = append(s.undecided, dir)
		return true
	}
	return false
}

// passesOverMarked says whether a scan leaves out a new folder, for the names in it.
func (s *scan) passesOverMarked(dir string, names []string) bool {
	_, decided := s.remade[dir]
	if decided || !slices.ContainsFunc(signs, func(sign string) bool { return slices.Contains(names, sign) }) {
		return false
	}
	s.undecided = append(s.undecided, dir)
	return true
}

func (s *Store) has(file string) bool { return disk.Exists(filepath.Join(s.repo.Root, file)) }

// decide asks git about the folders that were passed over by their names, and reports whether to scan again.
func (s *scan) decide() (again bool, err error) {
	asked := s.undecided
	for dir, remade := range s.remade {
		if remade && s.newRules {
			asked = append(asked, dir)
		}
	}
	s.undecided, s.newRules = nil, false
	above := func(dir string) string { return path.Dir(path.Clean(dir)) + "/" }
	folders := slices.Clone(asked)
	for _, dir := range asked {
		if above(dir) != "./" {
			folders = append(folders, above(dir))
		}
	}
	ignored, err := s.matchIgnoreRules(s.ctx, folders)
	if err != nil {
		return false, err
	}
	tracked, err := s.tracked(s.ctx, asked)
	for _, dir := range asked {
		installed := dependencies[path.Base(dir)] || s.has(dir+"pyvenv.cfg")
		// Within ignored data, a name such as obj or coverage says nothing.
		isOutput := ignored[dir] && (!ignored[above(dir)] || slices.ContainsFunc(signs, func(sign string) bool { return s.has(dir + sign) }))
		s.remade[dir] = !tracked[dir] && (installed || isOutput)
		again = again || !s.remade[dir]
	}
	return again, err
}

// Ignored tells which of some files no commit would take unasked: those that git ignores, and those that can be made again.
func (s *Store) Ignored(ctx context.Context, in Tree, files []string) (map[string]bool, error) {
	ignored, err := s.matchIgnoreRules(ctx, files)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if in.Remakes(file) {
			ignored[file] = true
		}
	}
	tracked, err := s.tracked(ctx, slices.Collect(maps.Keys(ignored)))
	maps.DeleteFunc(ignored, func(file string, _ bool) bool { return tracked[file] })
	return ignored, err
}

// matchIgnoreRules reads the tree's own rules alone where it is in no repository, or in one that ignores all of it.
func (s *Store) matchIgnoreRules(ctx context.Context, files []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(files) == 0 {
		return ignored, nil
	}
	ask := func(git repo.Inert, prefix string, flags ...string) error {
		var spelled []string
		for _, file := range files {
			if !s.behindLink(file) {
				spelled = append(spelled, "./"+prefix+file)
			}
		}
		out, err := git.Run(ctx, repo.Input(spelled), append(flags, "check-ignore", "-z", "--no-index", "--stdin")...)
		for _, file := range repo.Records(out) {
			ignored[strings.TrimPrefix(file, "./"+prefix)] = true
		}
		return err
	}
	wholly := s.repo.Prefix() != "" && s.repo.Ignored(ctx, []string{""})[""]
	if s.repo.IsGit() && !wholly && ask(s.repo.Inert(), s.repo.Prefix()) == nil {
		return ignored, nil
	}
	return ignored, ask(s.git, "", "--work-tree="+s.repo.Root)
}

// behindLink reports whether a folder on the way to a file is now a link, which git refuses to look past.
func (s *Store) behindLink(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(s.repo.Root, dir)); err == nil {
			return true
		}
	}
	return false
}

// tracked tells which of some files the index has, and which of some folders hold such a file.
func (s *Store) tracked(ctx context.Context, files []string) (map[string]bool, error) {
	tracked := map[string]bool{}
	if len(files) == 0 || !s.repo.IsGit() {
		return tracked, nil
	}
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--"}
	if len(files) <= 200 { // more would cost more than the whole list
		for _, file := range files {
			args = append(args, s.repo.Prefix()+strings.TrimSuffix(file, "/"))
		}
	}
	out, _ := s.repo.Inert().Run(ctx, "", args...) // a repository that git refuses tracks nothing
	for _, file := range repo.Records(out) {
		file = strings.TrimPrefix(file, s.repo.Prefix())
		tracked[file], tracked[file+"/"] = true, true
		for dir := path.Dir(file); dir != "." && !tracked[dir+"/"]; dir = path.Dir(dir) {
			tracked[dir+"/"] = true
		}
	}
	return tracked, ctx.Err()
}

var (
	// receipt matches what an installer writes when it is done.
	receipt = text.NewPattern(`/(\.package-lock\.json|\.modules\.yaml|\.yarn-(state\.yml|integrity)|[^/]*\.dist-info/RECORD|modules\.txt|installed\.json)$`)
	// toolCache matches the folders in which tools write among the dependencies.
	toolCache = text.NewPattern(`/(__pycache__|\.cache|\.vite[\w-]*|\.vitest|\.tmp|\.astro|\.prisma)$`)
)

// IsBuilt reports whether a folder that can be made again holds build output, as opposed to dependencies or a cache.
func (s *Store) IsBuilt(dir string) bool { return !s.isInstalled(dir) && !caches[path.Base(dir)] }

func (s *Store) isInstalled(dir string) bool {
	name := path.Base(dir)
	return dependencies[name] || name == "vendor" || s.has(dir+"/pyvenv.cfg")
}

// EditedDependencies lists the files of installed dependencies that were written after a time, and not by an installer.
func (s *Store) EditedDependencies(in Tree, since time.Time) (edited []string) {
	for _, dir := range in.Remade() {
		if !s.isInstalled(dir) {
			continue
		}
		written, installed := map[string]time.Time{}, since
		_ = fs.WalkDir(os.DirFS(s.repo.Root), dir, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || toolCache().MatchString(file) {
				return fs.SkipDir // what cannot be listed is of no use to a test either
			}
			info, err := entry.Info()
			switch {
			case err != nil, entry.IsDir(), info.ModTime().Before(since):
			case receipt().MatchString(file) && info.ModTime().Add(settling).After(installed):
				installed = info.ModTime().Add(settling)
			default:
				written[file] = info.ModTime()
			}
			return nil
		})
		for file, at := range written {
			if at.After(installed) {
				edited = append(edited, file)
			}
		}
	}
	slices.Sort(edited)
	return edited
}
