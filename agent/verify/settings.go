package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file knows where the usual runners keep their settings.

// settingsFile is a file, or the part of one, that a runner obeys.
type settingsFile struct {
	// programs are those that lead to the runner, and names are patterns for the file's.
	programs, names string
	// heading matches the first line of each block that is the runner's. If it is nil, the whole file is.
	heading text.Pattern
}

const pytests = "pytest py.test tox nox"

var settingsFiles = []settingsFile{
	{pytests, "pytest.ini .pytest.ini pytest.toml conftest.py", nil},
	{pytests, "pyproject.toml setup.cfg tox.ini", text.NewPattern(`^\[(?:tool[.:])?pytest`)},
	{"tox", "tox.ini tox.toml pyproject.toml", text.NewPattern(`^\[(?:tool\.)?(?:tox|testenv|env)|^env_list`)},
	{"nox", "noxfile.py", nil},
	{"ruff", "ruff.toml .ruff.toml", nil},
	{"ruff", "pyproject.toml", text.NewPattern(`^\[tool\.ruff`)},
	{"mypy", "mypy.ini pyproject.toml setup.cfg", text.NewPattern(`^\[+(?:tool\.)?mypy`)},
	{"jest", "jest.config.*", nil},
	{"jest react-scripts", "package.json", text.NewPattern(`"jest": *\{`)},
	{"vitest", "vitest.config.* vitest.workspace.*", nil},
	{"vitest", "vite.config.*", text.NewPattern(`\btest"?:`)},
	{"mocha", ".mocharc.*", nil},
	{"mocha", "package.json", text.NewPattern(`"mocha": *\{`)},
	{"ava", "ava.config.*", nil},
	{"ava", "package.json", text.NewPattern(`"ava": *\{`)},
	{"playwright", "playwright.config.*", nil},
	{"tsc", "tsconfig.json", nil},
	{"eslint", "eslint.config.* .eslintrc* .eslintignore", nil},
	{"golangci-lint", ".golangci.*", nil},
	{"cargo", ".cargo/config.toml .config/nextest.toml", nil},
	{"cargo", "Cargo.toml", text.NewPattern(`^(?:autotests|test|doctest|harness|default-members) *=|^\[\[test\]\]`)},
	{"mvn mvnw", "pom.xml", text.NewPattern(`<(?:skip\w*|excludes|excludedGroups|includes|groups|test|testFailureIgnore|maven\.test\S*)>`)},
	{"mvn mvnw", ".mvn/maven.config", nil},
	{"gradle gradlew", "build.gradle build.gradle.kts", text.NewPattern(`\b[tT]est\b.*\{|\btest\.|useJUnitPlatform|excludeTestsMatching`)},
	{"npm pnpm yarn", ".npmrc", nil},
}

// is reports whether a file, in whichever folder, is one of these.
func (f settingsFile) is(file string) bool {
	return slices.ContainsFunc(strings.Fields(f.names), func(name string) bool {
		matches, _ := path.Match(name, path.Base(file))
		return matches || strings.HasSuffix("/"+file, "/"+name)
	})
}

// own leaves the lines of a file empty that are not the runner's. A block is a [section], or what is indented below a line.
func (f settingsFile) own(content string) string {
	if f.heading == nil {
		return content
	}
	lines := strings.Split(content, "\n")
	opener := ""
	for i, written := range lines {
		inSection := strings.HasPrefix(opener, "[") && !strings.HasPrefix(written, "[")
		isBelow := opener != "" && (indentOf(written) > indentOf(opener) || strings.TrimSpace(written) == "")
		switch {
		case inSection || isBelow:
		case f.heading().MatchString(written):
			opener = written
		default:
			opener, lines[i] = "", ""
		}
	}
	return strings.Join(lines, "\n")
}

// enterSettings notes the settings in a file of each program that is run.
func (r *route) enterSettings(file string) {
	for _, kind := range settingsFiles {
		programs := strings.Fields(kind.programs)
		if !kind.is(file) || !slices.ContainsFunc(programs, func(program string) bool { return r.programs[program] }) {
			continue
		}
		if own := kind.own(decoded(r.tree(file))); strings.TrimSpace(own) != "" {
			r.enter(part{path: file, name: "the settings of " + programs[0]}, passage{text: own})
		}
	}
}
