package code

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Tools are what a project is checked and formatted with, found by reading its files.
// Each is put together from the program's own words, never from a file's.
type Tools struct {
	// Checks are commands that test, build or lint, and change no source file.
	Checks []string
	// Formatters are the names of programs, with a subcommand where they need one.
	Formatters []string
	// Activation is the command that enters its Python environment, or "".
	Activation string
}

// Tools finds those of every language that the project's root shows.
func (p Project) Tools() Tools {
	var t Tools
	add := func(list *[]string, wanted bool, commands ...string) {
		for _, command := range commands {
			if wanted && command != "" && !slices.Contains(*list, command) {
				*list = append(*list, command)
			}
		}
	}
	own := p.Commands()
	language := p.languageCommands()
	node := p.nodeCommands()
	add(&t.Checks, true, own.Test, own.Build, language.Test, language.Build, node.Test, node.Build)
	makefile := p.BuildFile(".", "make")
	for _, target := range []string{"lint", "vet"} {
		add(&t.Checks, makefile.HasOwn(target), "make "+target)
	}

	isGo, linters := p.has("go.mod", "go.work"), p.textOf(".golangci.yml", ".golangci.yaml", ".golangci.toml")
	add(&t.Checks, isGo, "go vet ./...")
	add(&t.Checks, linters != "", "golangci-lint run")
	add(&t.Formatters, isGo, "gofmt", "go fmt", "goimports")
	add(&t.Formatters, strings.Contains(linters+p.textOf(BuildFileNames("make")...), "gofumpt"), "gofumpt")

	add(&t.Checks, p.has("Cargo.toml"), "cargo check", "cargo clippy", "cargo fmt --check", "cargo fmt -- --check")
	add(&t.Formatters, p.has("Cargo.toml"), "rustfmt")

	manifest := p.textOf(p.nodeManifests()...)
	scripts := p.BuildFile(".", "npm")
	manager, _, _ := strings.Cut(cmp.Or(node.Test, node.Build, p.InstallCommand(), "npm"), " ")
	for _, name := range []string{"test:unit", "lint", "typecheck", "type-check"} {
		script := scripts.Script(name)
		add(&t.Checks, script != "" && !strings.Contains(script, "--fix") && !strings.Contains(script, "--write"), manager+" run "+name)
	}
	for _, member := range p.nodeManifests()[1:] {
		for _, name := range []string{"test", "build", "lint", "typecheck"} {
			script := p.BuildFile(path.Dir(member), "npm").Script(name)
			add(&t.Checks, script != "" && !strings.Contains(script, "--fix") && !strings.Contains(script, "--write"), manager+" run "+name)
		}
	}
	add(&t.Checks, strings.Contains(scripts.Script("test"), "node --test"), "node --test")
	for _, tool := range []string{"jest", "vitest", "mocha", "eslint"} {
		add(&t.Checks, strings.Contains(manifest, `"`+tool+`"`), tool)
	}
	add(&t.Checks, p.has("tsconfig.json") || strings.Contains(manifest, `"typescript"`), "tsc")
	add(&t.Formatters, strings.Contains(manifest, `"prettier"`) || p.has(".prettierrc", ".prettierrc.json", "prettier.config.js"), "prettier")
	add(&t.Formatters, p.has("biome.json", "biome.jsonc"), "biome format")

	settings := p.textOf("pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt")
	ruff := strings.Contains(settings, "ruff") || p.has("ruff.toml", ".ruff.toml")
	add(&t.Checks, ruff, "ruff check")
	add(&t.Checks, strings.Contains(settings, "mypy") || p.has("mypy.ini"), "mypy")
	add(&t.Checks, strings.Contains(settings, "flake8") || p.has(".flake8"), "flake8")
	add(&t.Checks, strings.HasSuffix(language.Test, "pytest"), "python -m py_compile")
	add(&t.Formatters, ruff, "ruff format")
	for _, tool := range []string{"black", "isort"} {
		add(&t.Formatters, strings.Contains(settings, "[tool."+tool), tool)
	}
	for _, venv := range []string{"venv", ".venv"} {
		if p.has(venv + "/bin/activate") {
			t.Activation = "source " + venv + "/bin/activate"
		}
	}

	add(&t.Formatters, p.has(".clang-format"), "clang-format")
	for _, name := range []string{"mix format", "deno fmt", "dart format", "zig fmt"} {
		add(&t.Formatters, strings.HasPrefix(language.Format, name), name)
	}
	return t
}

// nodeManifests names the root's package.json, and then those of a workspace's packages in the usual places.
func (p Project) nodeManifests() []string {
	names := []string{"package.json"}
	if p.has("pnpm-workspace.yaml") || strings.Contains(p.textOf("package.json"), `"workspaces"`) {
		for _, pattern := range []string{"packages/*/package.json", "apps/*/package.json"} {
			members, _ := fs.Glob(os.DirFS(p.Root), pattern) // the pattern is well formed
			names = append(names, members...)
		}
	}
	return names
}
