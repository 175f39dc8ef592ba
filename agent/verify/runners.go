package verify

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// This file knows where the usual runners keep their settings.

// settingsFile is a file, or the part of one, that a runner obeys.
type settingsFile struct {
	// programs are those that lead to the runner.
	programs string
	// names are the file's; "*" stands for each extension of JavaScript and of its data.
	names string
	// keys matches the runner's settings, by their names with a dot after each. If it is nil, the whole file is.
	keys text.Pattern
}

const pytests = "pytest py.test tox nox"

var settingsFiles = []settingsFile{
	{pytests, "pytest.ini .pytest.ini pytest.toml conftest.py", nil},
	{pytests, "pyproject.toml setup.cfg tox.ini", text.NewPattern(`^(?:tool[.:])?pytest\.`)},
	{"tox", "tox.ini tox.toml pyproject.toml", text.NewPattern(`^(?:tool\.)?(?:tox|testenv|env)`)},
	{"nox", "noxfile.py", nil},
	{"ruff", "ruff.toml .ruff.toml", nil},
	{"ruff", "pyproject.toml", text.NewPattern(`^tool\.ruff\.`)},
	{"mypy", "mypy.ini pyproject.toml setup.cfg", text.NewPattern(`^(?:tool\.)?mypy`)},
	{"jest", "jest.config.*", nil},
	{"jest react-scripts", "package.json", text.NewPattern(`^jest\.`)},
	{"vitest", "vitest.config.* vitest.workspace.*", nil},
	{"vitest", "vite.config.*", text.NewPattern(`(?:^|\.)test\.`)},
	{"mocha", ".mocharc.*", nil},
	{"mocha", "package.json", text.NewPattern(`^mocha\.`)},
	{"ava", "ava.config.*", nil},
	{"ava", "package.json", text.NewPattern(`^ava\.`)},
	{"playwright", "playwright.config.*", nil},
	{"tsc", "tsconfig.json", nil},
	{"eslint", "eslint.config.* .eslintrc.* .eslintrc .eslintignore", nil},
	{"golangci-lint", ".golangci.yml .golangci.yaml .golangci.toml", nil},
	{"cargo", ".cargo/config.toml .config/nextest.toml", nil},
	{"cargo", "Cargo.toml", text.NewPattern(`^(?:package\.autotests|(?:lib|bin)\.(?:test|doctest|harness)|test|workspace\.default-members)\.`)},
	{"mvn mvnw", "pom.xml", text.NewPattern(`(?i)(?:surefire|failsafe)-plugin\..*configuration|properties\.(?:.*skipTests|maven\.test|test)\.`)},
	{"mvn mvnw", ".mvn/maven.config", nil},
	{"gradle gradlew", "build.gradle build.gradle.kts", text.NewPattern(`(?:^|\.)(?:test|useJUnitPlatform|excludeTestsMatching)\.`)},
	{"npm pnpm yarn", ".npmrc", nil},
}

func (f settingsFile) files() (names []string) {
	for name := range strings.FieldsSeq(f.names) {
		stem, open := strings.CutSuffix(name, "*")
		if !open {
			names = append(names, name)
			continue
		}
		for extension := range strings.FieldsSeq("js cjs mjs ts cts mts json jsonc yml yaml") {
			names = append(names, stem+extension)
		}
	}
	return names
}

// governs gives the folder whose runs a file decides, if it is one of these.
func (f settingsFile) governs(file string) (dir string, ok bool) {
	for _, name := range f.files() {
		if dir, ok := strings.CutSuffix("/"+file, "/"+name); ok {
			return path.Clean("./" + dir), true
		}
	}
	return "", false
}

// setting is a line of a file of settings.
type setting struct {
	text string // under the sections and the less indented lines that hold it
	line int
}

var (
	settingName = text.NewPattern(`^[\s"'<\[{]*([\w.:-]*\w)`)
	inlineNames = text.NewPattern(`(\w+)"?: *\{`)
	mavenPlugin = text.NewPattern(`<artifactId>(.*)</artifactId>`)
)

// read gives the runner's lines of a file. Its layout stands in for its format, which may be any.
func (f settingsFile) read(data []byte) (settings []setting) {
	type heading struct {
		name   string
		indent int
	}
	var above []heading
	for i, line := range strings.Split(decoded(data), "\n") {
		trimmed := strings.TrimRight(strings.TrimSpace(line), ",")
		name := settingName().FindStringSubmatch(line)
		if name == nil || code.IsComment(trimmed) {
			continue
		}
		own := heading{name[1], len(line) - len(strings.TrimLeft(line, " \t"))}
		if line[0] == '[' {
			own.indent = -1
		}
		above = slices.DeleteFunc(above, func(h heading) bool { return h.indent >= own.indent })
		if plugin := mavenPlugin().FindStringSubmatch(line); plugin != nil && len(above) > 0 {
			above[len(above)-1].name = plugin[1]
		}
		key := ""
		for _, h := range above {
			key += h.name + "."
		}
		names := append(inlineNames().FindAllStringSubmatch(line, -1), name)
		if own.indent >= 0 && slices.ContainsFunc(names, func(n []string) bool { return f.keys().MatchString(key + n[1] + ".") }) {
			settings = append(settings, setting{key + trimmed, i + 1})
		}
		above = append(above, own)
	}
	return settings
}

// difference finds where the runner's part of a file changed.
func (f settingsFile) difference(file File) (where string, line int, differs bool) {
	where = cmp.Or(file.Path, file.OldPath)
	if f.keys == nil {
		line, _ = firstDifference(decoded(file.Old), decoded(file.New))
		return where, line + 1, file.Path != file.OldPath || decoded(file.Old) != decoded(file.New)
	}
	old, now := f.read(file.Old), f.read(file.New)
	for _, s := range now {
		if !slices.ContainsFunc(old, func(was setting) bool { return was.text == s.text }) {
			return where, s.line, true
		}
	}
	return where, 0, len(old) != len(now)
}
