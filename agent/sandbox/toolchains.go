package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
)

// The toolchains, and the settings without a login, that PATH alone does not lead to.
const (
	inHome = `.gitconfig .gitignore .gitignore_global .gitattributes .tool-versions .python-version .nvmrc
		.rustup .pyenv .nvm .volta .asdf .rbenv .rvm .sdkman/candidates .goenv .nodenv .jenv .ghcup .opam sdk
		.virtualenvs .conda/envs Library/pnpm/.tools Library/Python Library/Java Library/Caches/ms-playwright Library/Caches/Cypress
		.gem/ruby .local/lib .pub-cache/hosted .pub-cache/git .m2/toolchains.xml`
	inConfig = `git/config git/ignore git/attributes go/telemetry/mode mise/config.toml ruff rustfmt`
	inData   = `mise/installs mise/shims pnpm/.tools uv/python uv/tools pipx/venvs virtualenvs fnm/node-versions gem/ruby`
	inCache  = `node/corepack node-gyp ms-playwright Cypress puppeteer`
	inState  = `mise/trusted-configs`
	inCargo  = `bin config config.toml`
	// toolchainVariables each name a toolchain's folder.
	toolchainVariables = `GOROOT RUSTUP_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR VIRTUAL_ENV
		WORKON_HOME CONDA_PREFIX JAVA_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME PLAYWRIGHT_BROWSERS_PATH SSL_CERT_FILE SSL_CERT_DIR`
)

func (b *builder) addToolchains() {
	p := locate(b.spec.Env)
	b.show(p.goEnv)
	for _, group := range [][2]string{{p.home, inHome}, {p.config, inConfig}, {p.data, inData}, {p.cache, inCache}, {p.state, inState}, {p.cargo, inCargo}} {
		for name := range strings.FieldsSeq(group[1]) {
			b.show(filepath.Join(group[0], name))
		}
	}
	for name := range strings.FieldsSeq(toolchainVariables) {
		b.showOutsideTree(b.spec.Env.Get(name))
	}
	for _, dir := range b.spec.Env.SearchPath() {
		b.addPrograms(dir)
	}
	for _, venv := range []string{b.spec.Env.Get("VIRTUAL_ENV"), b.spec.Tree + "/.venv", b.spec.Tree + "/venv"} {
		b.addPython(filepath.Join(venv, "bin", "python"))
	}
}

// showOutsideTree follows no link in the tree, since a command could have aimed it at a secret.
func (b *builder) showOutsideTree(path string) {
	if !leadsThrough(b.spec.Tree, path) {
		b.show(path)
	}
}

// leadsThrough reports whether a path, or a folder on the way to it, lies in a tree.
func leadsThrough(tree, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if within(tree, disk.Resolve(path)) {
			return true
		}
	}
	return false
}

// addPrograms shows a folder of PATH, the installation that it is part of, and those that its links lead to.
func (b *builder) addPrograms(dir string) {
	if leadsThrough(b.spec.Tree, dir) {
		return
	}
	b.showInstallation(disk.Resolve(dir))
	b.show(dir)
	entries, _ := os.ReadDir(dir) // PATH often names folders that are gone
	for _, entry := range entries {
		program := filepath.Join(dir, entry.Name())
		if entry.Type() != fs.ModeSymlink || !b.leadsOutOfSight(program) {
			continue
		}
		resolved := disk.Resolve(program)
		if info, err := os.Stat(resolved); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !secret.IsFile(resolved) {
			b.showInstallation(filepath.Dir(resolved))
			b.show(program)
		}
	}
}

// leadsOutOfSight looks at a link's first step only, which is quick for the hundreds in /usr/bin.
func (b *builder) leadsOutOfSight(path string) bool {
	target, _ := os.Readlink(path) // one that is gone leads to its folder
	if !filepath.IsAbs(target) {
		target = filepath.Join(disk.Resolve(filepath.Dir(path)), target)
	}
	return !b.view.shows(filepath.Clean(target))
}

// showInstallation shows what the programs in a folder need beside them: the
// node_modules that holds them, or a folder with both bin and lib. A folder with
// only bin, such as ~/.cargo or ~/.docker, may hold a login, and so may ~/.local.
func (b *builder) showInstallation(bin string) {
	if before, _, found := strings.Cut(bin+"/", "/node_modules/"); found {
		b.show(before + "/node_modules")
	}
	prefix := filepath.Dir(bin)
	has := func(name string) bool { return disk.IsFolder(filepath.Join(prefix, name)) }
	if slices.ContainsFunc([]string{"lib", "libexec", "pkg/tool"}, has) && filepath.Base(prefix) != ".local" {
		b.show(prefix)
	}
}

// addPython shows the installation behind a virtual environment's interpreter. The
// link may be a command's work, so what it leads to must hold Python's own library.
func (b *builder) addPython(interpreter string) {
	resolved := disk.Resolve(interpreter)
	prefix := filepath.Dir(filepath.Dir(resolved))
	library, _ := filepath.Glob(filepath.Join(prefix, "lib", "python3*", "os.py")) // a prefix that is no pattern has none
	if len(library) > 0 && filepath.Base(prefix) != ".local" {
		b.show(prefix)
		b.follow(interpreter)
	}
}

// withSnapsUnwrapped puts the programs of snaps on PATH before their wrappers, which need a privilege that no command has.
func withSnapsUnwrapped(folders []string) []string {
	at := slices.IndexFunc(folders, func(dir string) bool { return strings.HasSuffix(dir, "/snap/bin") })
	if at < 0 {
		return folders
	}
	wrappers := folders[at]
	entries, _ := os.ReadDir(wrappers) // Ubuntu has it on PATH even with no snap
	for _, entry := range entries {
		if own := filepath.Join(wrappers, "..", entry.Name(), "current", "bin"); disk.IsFolder(own) {
			folders = slices.Insert(folders, at, own)
		}
	}
	return folders
}
