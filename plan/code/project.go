package code

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Project is a folder of code, whose build files tell how it is worked on.
type Project struct {
	Root string
	// Read gives a file by its path from the root.
	Read func(name string) ([]byte, error)
}

// Commands are a project's own, to be run at its root. One that is unknown is "".
// Each is put together from the program's own words, never from a file's.
type Commands struct {
	Test   string `json:"test,omitempty"`
	Build  string `json:"build,omitempty"`
	Format string `json:"format,omitempty"`
}

// Commands finds the project's commands by reading its build files. A Makefile's
// targets come first, as they hold the flags that the project needs. Task and
// just come last, as they are less often installed than the language's own tools.
func (p Project) Commands() Commands {
	var c Commands
	for _, found := range []Commands{
		p.targets("make"),
		p.languageCommands(),
		p.targets("task"),
		p.targets("just"),
	} {
		c = Commands{cmp.Or(c.Test, found.Test), cmp.Or(c.Build, found.Build), cmp.Or(c.Format, found.Format)}
	}
	return c
}

// BuildFile reads the file in which a program finds its targets in dir, trying the given names first.
func (p Project) BuildFile(dir, program string, given ...string) BuildFile {
	read := func(name string) []byte {
		data, _ := p.Read(name) // one that cannot be read has no targets
		return data
	}
	return ReadBuildFile(read, dir, program, given...)
}

// targets finds the customary targets of a task runner.
func (p Project) targets(runner string) Commands {
	file := p.BuildFile(".", runner)
	first := func(names ...string) string {
		for _, name := range names {
			if file.HasOwn(name) {
				return runner + " " + name
			}
		}
		return ""
	}
	return Commands{Test: first("test", "tests"), Build: first("build", "all"), Format: first("fmt", "format")}
}

// languageCommands puts package.json late, since projects in every language keep one for their assets.
func (p Project) languageCommands() Commands {
	node := p.nodeCommands()
	switch {
	case p.has("go.mod", "go.work"):
		return Commands{"go test ./...", "go build ./...", "go fmt ./..."}
	case p.has("Cargo.toml"):
		return Commands{"cargo test", "cargo build", "cargo fmt"}
	case p.has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"):
		return p.pythonCommands()
	case p.has("mvnw"):
		return Commands{Test: "./mvnw test", Build: "./mvnw package"}
	case p.has("pom.xml"):
		return Commands{Test: "mvn test", Build: "mvn package"}
	case p.has("gradlew"):
		return Commands{Test: "./gradlew test", Build: "./gradlew build"}
	case p.has("build.gradle", "build.gradle.kts"):
		return Commands{Test: "gradle test", Build: "gradle build"}
	case p.has("mix.exs"):
		return Commands{"mix test", "mix compile", "mix format"}
	case p.has("Gemfile") && p.has(".rspec", "spec"):
		return Commands{Test: "bundle exec rspec"}
	case p.has("Gemfile") && p.has("Rakefile"):
		return Commands{Test: "bundle exec rake test"}
	case p.has("phpunit.xml", "phpunit.xml.dist"):
		return Commands{Test: "vendor/bin/phpunit"}
	case node != Commands{}:
		return node
	case p.has("deno.json", "deno.jsonc"):
		return Commands{Test: "deno test", Format: "deno fmt"}
	case p.has("Package.swift"):
		return Commands{Test: "swift test", Build: "swift build"}
	case p.has("build.sbt"):
		return Commands{Test: "sbt test", Build: "sbt compile"}
	case p.has("build.zig"):
		return Commands{"zig build test", "zig build", "zig fmt ."}
	case strings.Contains(p.textOf("pubspec.yaml"), "sdk: flutter"):
		return Commands{Test: "flutter test", Format: "dart format ."}
	case p.has("pubspec.yaml"):
		return Commands{Test: "dart test", Format: "dart format ."}
	case p.hasExtension(".sln", ".slnx", ".csproj", ".fsproj"):
		return Commands{"dotnet test", "dotnet build", "dotnet format"}
	case p.has("CMakeLists.txt"):
		return Commands{Test: "ctest --test-dir build", Build: "cmake --build build"}
	case p.has("meson.build"):
		return Commands{Test: "meson test -C build", Build: "meson compile -C build"}
	case p.has("requirements.txt", "conftest.py"), p.hasExtension(".py") && p.has("tests"):
		return p.pythonCommands()
	}
	return Commands{}
}

func (p Project) pythonCommands() Commands {
	settings := p.textOf("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt")
	run := ""
	if p.has("uv.lock") {
		run = "uv run "
	} else if p.has("poetry.lock") {
		run = "poetry run "
	}
	c := Commands{Test: run + "pytest"}
	if p.has("manage.py") && !p.has("pytest.ini", "conftest.py") && !strings.Contains(settings, "pytest") {
		c.Test = run + "python manage.py test"
	}
	if strings.Contains(settings, "[tool.black") {
		c.Format = run + "black ."
	} else if strings.Contains(settings, "[tool.ruff") || p.has("ruff.toml", ".ruff.toml") {
		c.Format = run + "ruff format"
	}
	return c
}

func (p Project) nodeCommands() Commands {
	manifest := p.BuildFile(".", "npm")
	manager := "npm"
	for _, other := range [][]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock", "bun.lockb"}} {
		if strings.HasPrefix(manifest.Manager, other[0]+"@") || (manifest.Manager == "" && p.has(other[1:]...)) {
			manager = other[0]
		}
	}
	first := func(names ...string) string {
		for _, name := range names {
			switch script := manifest.Script(name); {
			case script == "", strings.Contains(script, "no test specified"):
			case name == "test" && manager != "bun": // "bun test" is bun's own runner
				return manager + " test"
			default:
				return manager + " run " + name
			}
		}
		return ""
	}
	return Commands{Test: first("test", "test:unit"), Build: first("build"), Format: first("format", "fmt")}
}

func (p Project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return disk.Exists(filepath.Join(p.Root, name)) })
}

func (p Project) hasExtension(extensions ...string) bool {
	entries, _ := os.ReadDir(p.Root)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(extensions, filepath.Ext(e.Name())) })
}

// textOf joins the readable ones among the named files.
func (p Project) textOf(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		data, err := p.Read(name)
		if err != nil {
			continue
		}
		if file, err := text.Decode(data); err == nil {
			data = []byte(file.Text)
		}
		all.Write(append(data, '\n'))
	}
	return all.String()
}
