package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
)

// cache is a folder that builds write. Commands get a layer over it, since a later
// build outside would trust whatever they left in the real one.
type cache struct {
	path string
	// downloads means that it cannot be refilled without a network, so that where
	// there are no overlays it is better read-only than empty.
	downloads bool
}

// places are the folders that tools let the user move.
type places struct {
	home, cache, config, data string
	cargo, gradle             string
	goBuild, goModules        string
}

func locate(env environ.Env) places {
	p := places{
		home:   env.Home(),
		cache:  env.Folder("XDG_CACHE_HOME", ".cache"),
		config: env.Folder("XDG_CONFIG_HOME", ".config"),
		data:   env.Folder("XDG_DATA_HOME", ".local/share"),
		cargo:  env.Folder("CARGO_HOME", ".cargo"),
		gradle: env.Folder("GRADLE_USER_HOME", ".gradle"),
	}
	written, _ := os.ReadFile(filepath.Join(p.config, "go", "env")) // by `go env -w`, if ever
	goEnv := append(environ.Env(strings.Split(string(written), "\n")), env...)
	goPath, _, _ := strings.Cut(cmp.Or(goEnv.Get("GOPATH"), filepath.Join(p.home, "go")), ":")
	p.goBuild = cmp.Or(goEnv.Get("GOCACHE"), filepath.Join(p.cache, "go-build"))
	p.goModules = cmp.Or(goEnv.Get("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	return p
}

// caches names only folders that hold no login: ~/.cargo and ~/.m2 themselves may.
func (p places) caches(env environ.Env) []cache {
	list := []cache{{path: p.goBuild}}
	add := func(downloads bool, parent, names string) {
		for name := range strings.FieldsSeq(names) {
			list = append(list, cache{path: filepath.Join(parent, name), downloads: downloads})
		}
	}
	add(false, p.cache, "golangci-lint staticcheck ccache sccache zig uv yarn deno composer")
	add(true, p.cache, "pypoetry/virtualenvs pre-commit coursier")
	add(true, p.cargo, "registry git")
	add(true, p.gradle, "caches wrapper")
	add(true, p.home, ".m2/repository .m2/wrapper .ivy2/cache .nuget/packages .yarn/berry .bun/install/cache")
	add(true, p.data, "pnpm/store")
	list = append(list, cache{path: cmp.Or(env.Get("npm_config_cache"), filepath.Join(p.home, ".npm"))})
	for name := range strings.FieldsSeq("CARGO_TARGET_DIR GOLANGCI_LINT_CACHE GOTMPDIR CCACHE_DIR UV_CACHE_DIR PYTHONPYCACHEPREFIX") {
		list = append(list, cache{path: env.Get(name)})
	}
	return list
}

func (b *builder) addCaches() {
	p := locate(b.spec.Env)
	b.makePrivate(p.cache)
	if isFolder(p.gradle) {
		b.makePrivate(p.gradle)
	}
	for _, c := range p.caches(b.spec.Env) {
		resolved := permit.Resolve(c.path)
		outer, _ := b.view.at(resolved)
		switch {
		case !filepath.IsAbs(c.path), within(b.spec.Tree, resolved), within(resolved, b.spec.Tree), b.holdsPersonal(resolved):
		case outer.access == layered:
		case !isFolder(resolved) || b.spec.Policy.Denies("Read", resolved):
			if !c.downloads && outer.access != private {
				b.makePrivate(c.path)
			}
		case b.bwrap.overlays && !within(resolved, b.scratch.dir):
			b.makeLayered(b.follow(c.path))
		case c.downloads:
			b.show(c.path)
		default:
			b.makePrivate(c.path)
		}
	}
}
