package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// cache is a folder that builds write. Commands get a layer over it, or else one of their
// own, since a later build outside would trust whatever they left in the real one.
type cache struct {
	path     string
	variable string // moves it; may be empty
	// downloads means that it cannot be refilled without a network, so that where there are no
	// overlays it is better read-only than empty. Its indexes go stale, so its layer ends with the box.
	downloads bool
}

// keptFor is how long a project's caches outlast their last use.
const keptFor = 14 * 24 * time.Hour

// places are the folders that tools let the user move.
type places struct {
	home, cache, config, data, state string
	cargo, gradle, pnpmStore         string
	goEnv, goBuild, goModules        string
	goProxy                          string
}

func locate(env environ.Env) places {
	p := places{
		home:   env.Home(),
		cache:  env.Folder("XDG_CACHE_HOME", ".cache"),
		config: env.Folder("XDG_CONFIG_HOME", ".config"),
		data:   env.Folder("XDG_DATA_HOME", ".local/share"),
		state:  env.Folder("XDG_STATE_HOME", ".local/state"),
		cargo:  env.Folder("CARGO_HOME", ".cargo"),
		gradle: env.Folder("GRADLE_USER_HOME", ".gradle"),
	}
	pnpm := filepath.Join(p.data, "pnpm")
	p.goEnv = filepath.Join(p.config, "go", "env")
	if runtime.GOOS == "darwin" {
		pnpm = env.Folder("XDG_DATA_HOME", "Library") + "/pnpm"
		p.goEnv = filepath.Join(p.home, "Library", "Application Support", "go", "env")
	}
	p.pnpmStore = cmp.Or(env.Get("npm_config_store_dir"), filepath.Join(cmp.Or(env.Get("PNPM_HOME"), pnpm), "store"))
	written, _ := os.ReadFile(p.goEnv) // by `go env -w`, if ever
	goEnv := append(environ.Env(strings.Split(string(written), "\n")), env...)
	goPath, _, _ := strings.Cut(cmp.Or(goEnv.Get("GOPATH"), filepath.Join(p.home, "go")), ":")
	p.goBuild = cmp.Or(goEnv.Get("GOCACHE"), filepath.Join(p.cache, "go-build"))
	p.goModules = cmp.Or(goEnv.Get("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	p.goProxy = goEnv.Get("GOPROXY")
	return p
}

// caches names only folders that hold no login: ~/.cargo and ~/.m2 themselves may.
func (p places) caches(env environ.Env) []cache {
	list := []cache{
		{path: p.goBuild, variable: "GOCACHE"},
		{path: env.Folder("npm_config_cache", ".npm"), variable: "npm_config_cache"},
		{path: p.goModules, downloads: true},
	}
	for pair := range strings.FieldsSeq(`GOLANGCI_LINT_CACHE=golangci-lint STATICCHECK_CACHE=staticcheck CCACHE_DIR=ccache
		SCCACHE_DIR=sccache ZIG_GLOBAL_CACHE_DIR=zig UV_CACHE_DIR=uv DENO_DIR=deno COMPOSER_CACHE_DIR=composer =yarn`) {
		variable, name, _ := strings.Cut(pair, "=")
		list = append(list, cache{path: cmp.Or(env.Get(variable), filepath.Join(p.cache, name)), variable: variable})
	}
	for variable := range strings.FieldsSeq("CARGO_TARGET_DIR GOTMPDIR PYTHONPYCACHEPREFIX") {
		list = append(list, cache{path: env.Get(variable), variable: variable})
	}
	addDownloads := func(parent, names string) {
		for name := range strings.FieldsSeq(names) {
			list = append(list, cache{path: filepath.Join(parent, name), downloads: true})
		}
	}
	addDownloads(p.cache, "pypoetry/virtualenvs pre-commit coursier")
	addDownloads(p.cargo, "registry git")
	addDownloads(p.gradle, "caches wrapper")
	addDownloads(p.home, ".m2/repository .m2/wrapper .ivy2/cache .nuget/packages .yarn/berry .bun/install/cache")
	return list
}

func (b *builder) addCaches() {
	p := locate(b.spec.Env)
	b.claimKept()
	b.makePrivate(p.cache)
	overlays := b.Abilities().Overlays
	if overlays && disk.IsFolder(p.gradle) {
		b.makePrivate(p.gradle)
	}
	for _, c := range p.caches(b.spec.Env) {
		b.addCache(c)
	}
	b.addPnpmStore(p)
	if !overlays {
		b.addGradleHome(p)
	}
	if !overlays || !disk.IsFolder(p.goModules) {
		b.addGoModules(p)
	}
}

func (b *builder) addCache(c cache) {
	resolved := disk.Resolve(c.path)
	outer, _ := b.view.at(resolved)
	usable := disk.IsFolder(resolved) && !b.spec.Policy.Denies("Read", resolved)
	layers := usable && b.Abilities().Overlays && !within(resolved, b.scratch.dir)
	switch {
	case !b.mayReplace(c.path), outer.access == layered:
	case layers && !c.downloads && b.scratch.kept != nil:
		b.view.put(b.follow(c.path), mount{access: layered, source: b.kept("layer", c.path), work: b.kept("work", c.path)})
	case layers:
		b.makeLayered(b.follow(c.path))
	case c.downloads:
		b.show(c.path)
	case !b.mounts && c.variable != "":
		b.redirect(c.variable)
	case b.mounts && (usable || c.variable == "GOCACHE" || outer.access != private):
		b.replace(c.path, b.kept("own", c.path))
	}
}

// mayReplace is false for a cache that is in the tree, or holds it or the home.
func (b *builder) mayReplace(path string) bool {
	resolved := disk.Resolve(path)
	return filepath.IsAbs(path) && !within(b.spec.Tree, resolved) && !within(resolved, b.spec.Tree) && !b.holdsPersonal(resolved)
}

func (b *builder) keptRoot() string {
	return filepath.Join(b.scratch.shelf(), text.Hash(b.spec.Project)[:16])
}

// claimKept marks the project's caches as in use. One box at a time gets their layers.
func (b *builder) claimKept() {
	if b.spec.Project == "" {
		return
	}
	b.fail(os.MkdirAll(b.keptRoot(), 0o700))
	b.fail(os.Chtimes(b.keptRoot(), time.Now(), time.Now()))
	removeAbandoned(b.scratch.shelf(), keptFor)
	lock := flock.New(filepath.Join(b.keptRoot(), "lock"))
	if free, _ := lock.TryLock(); free {
		b.scratch.kept = lock
	}
}

// kept gives the folder of ours that has a purpose for a cache. Without a project it ends with the box.
func (b *builder) kept(purpose, cache string) string {
	if b.spec.Project == "" {
		return b.newFolder()
	}
	dir := filepath.Join(b.keptRoot(), purpose+"-"+text.Hash(cache)[:16])
	b.fail(os.MkdirAll(dir, 0o700))
	return dir
}

// redirect points a variable at a writable folder of ours.
func (b *builder) redirect(variable string) string {
	dir := b.kept("own", variable)
	b.view.put(dir, mount{access: writable})
	b.set(variable, dir)
	return dir
}

// linkCacheFolder stands in for mounts: commands get a cache folder of ours, with links to what is shown of the user's.
func (b *builder) linkCacheFolder() {
	if b.mounts {
		return
	}
	users := disk.Resolve(locate(b.spec.Env).cache)
	ours := b.redirect("XDG_CACHE_HOME")
	for path, m := range b.view {
		if name, err := filepath.Rel(users, path); err == nil && m.access == readOnly && filepath.IsLocal(name) {
			placeLink(ours, name, path)
		}
	}
}

// placeLink makes a link within a folder that commands write. What they have put in its way stays, and is never followed out.
func placeLink(folder, name, target string) {
	if root, err := os.OpenRoot(folder); err == nil {
		defer root.Close()
		_ = root.MkdirAll(filepath.Dir(name), 0o700)
		_ = root.Symlink(target, name)
	}
}

// addGradleHome gives Gradle, which cannot start on a read-only cache, a home that reads the user's downloads.
func (b *builder) addGradleHome(p places) {
	if !b.mayReplace(p.gradle) {
		return
	}
	ours := b.redirect("GRADLE_USER_HOME")
	if caches := filepath.Join(p.gradle, "caches"); disk.IsFolder(filepath.Join(caches, "modules-2")) {
		b.set("GRADLE_RO_DEP_CACHE", caches)
	}
	// The wrapper takes a lock beside each release, and wants the release itself to be a real folder.
	for _, pattern := range []string{"wrapper/dists/*/*/*.ok", "wrapper/dists/*/*/*/*"} {
		paths, _ := filepath.Glob(filepath.Join(p.gradle, pattern)) // a home that is no pattern has none
		for _, path := range paths {
			placeLink(ours, strings.TrimPrefix(path, p.gradle+"/"), path)
		}
	}
}

// addGoModules lets a Go project download into a cache of ours, which takes from the user's what that has.
func (b *builder) addGoModules(p places) {
	if !b.mayReplace(p.goModules) || !exists(filepath.Join(b.spec.Tree, "go.mod")) {
		return
	}
	b.redirect("GOMODCACHE")
	// Go reads the default of a variable that is not set from this file.
	root := filepath.Join(findProgram(b.spec, "go"), "..", "..")
	defaults, _ := os.ReadFile(filepath.Join(root, "go.env"))
	onward := cmp.Or(p.goProxy, environ.Env(strings.Split(string(defaults), "\n")).Get("GOPROXY"), "direct")
	b.set("GOPROXY", "file://"+filepath.Join(p.goModules, "cache", "download")+","+onward)
}

// addPnpmStore keeps pnpm to the store that node_modules was made from, since it installs from no other.
// Left alone, it would see that store on another mount, and make a new one in the tree.
func (b *builder) addPnpmStore(p places) {
	if !b.mayReplace(p.pnpmStore) || !exists(filepath.Join(b.spec.Tree, "pnpm-lock.yaml")) {
		return
	}
	b.set("npm_config_store_dir", p.pnpmStore)
	switch {
	case !disk.IsFolder(p.pnpmStore) && !b.mounts:
		b.redirect("npm_config_store_dir")
	case !b.mounts:
		b.show(p.pnpmStore)
		b.realStore = disk.Resolve(p.pnpmStore)
	case disk.IsFolder(p.pnpmStore) && b.Abilities().Overlays:
		b.makeLayered(b.follow(p.pnpmStore))
	default:
		b.replace(p.pnpmStore, b.kept("own", p.pnpmStore))
	}
}
