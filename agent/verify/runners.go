package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file knows where the usual runners keep their settings, and which of those leave tests out.

// settingsFile is a file, or the part of one, that a runner obeys.
type settingsFile struct {
	// programs are those that lead to the runner.
	programs string
	// names are the file's; "*" stands for each extension of JavaScript and of its data.
	names string
	// keys matches the settings that are the runner's. If it is nil, the whole file is.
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
	{"cargo", "Cargo.toml", text.NewPattern(`^(?:package\.autotests|(?:lib|bin)\.(?:test|doctest|harness)|test\..*|workspace\.default-members)$`)},
	{"mvn mvnw", "pom.xml", text.NewPattern(`(?i)(?:surefire|failsafe)-plugin\..*configuration|properties\.(?:.*skipTests|maven\.test\..*|test)$`)},
	{"mvn mvnw", ".mvn/maven.config", nil},
	{"gradle gradlew", "build.gradle build.gradle.kts", text.NewPattern(`(?:^|\.)(?:test|useJUnitPlatform|excludeTestsMatching)(?:\.|$)`)},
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

func (f settingsFile) read(file string, data []byte) []setting {
	return slices.DeleteFunc(readSettings(file, data), func(s setting) bool { return f.keys != nil && !f.keys().MatchString(s.key) })
}

var (
	linters = text.Set("ruff mypy tsc eslint golangci-lint npm")
	// excluding and including match the names of settings that choose tests.
	excluding = text.NewPattern(`^(?:testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|testNamePattern|exclude\w*|ignore|` +
		`f?grep|grepInvert|match|norecursedirs|collect_ignore(?:_glob)?|default-filter|includeTestsMatching|groups|required-features)$`)
	including = text.NewPattern(`^(?:testMatch|testRegex|roots|testDir|include|spec|files|testpaths|python_(?:files|classes|functions))$`)
	// switches are the settings that turn tests, or their failing, off.
	switches = text.NewPattern(`^(?:(?:skip|skipTests|skipITs|testFailureIgnore|ignoreFailures|dryRun|dry-run)=true|` +
		`(?:test|doctest|autotests|enabled|isEnabled|onlyIf)=false|ignore=true)$`)
	notOfTests = text.NewPattern(`(?i)coverage|deps|benchmark|typecheck|watch|classpath`)
	// narrowing matches an option that has a runner leave tests out.
	narrowing = text.NewPattern(`(?:^|\s)(?:--?(?:ignore|ignore-glob|deselect|skip|run|exclude|f?grep|invert|collect-only|co|no-run|` +
		`testPathIgnorePatterns|testNamePattern|test-skip-pattern|test-name-pattern|test-only)|-k|-m "?'?not|-short|-DskipTests|-x test)` +
		`(?:[= ]+(?:"[^"]*"|'[^']*'|[^\s-]\S*)|\s|$)`)
	collectionHook = text.NewPattern(`def (pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|sessionfinish))\b`)
	holdsNoTests   = text.NewPattern(`node_modules|^\W*(?:dist|build|venv|\.\w+)\W*$`)
)

// testSettings are those of a file that any test runner obeys.
func testSettings(file string, data []byte) (settings []setting) {
	for _, kind := range settingsFiles {
		if _, ok := kind.governs(file); ok && data != nil && !linters[strings.Fields(kind.programs)[0]] {
			settings = append(settings, notIn(settings, kind.read(file, data))...)
		}
	}
	if path.Base(file) == "package.json" {
		settings = append(settings, slices.DeleteFunc(readSettings(file, data), func(s setting) bool { return !s.isTestScript() })...)
	}
	return slices.DeleteFunc(settings, func(s setting) bool { return notOfTests().MatchString(s.key) })
}

// leftOutTests names the settings that newly keep tests from running. One that moved to another file is not new.
func leftOutTests(files []File) (found []state.Caveat) {
	before, after := bag{}, bag{}
	old, now := make([][]setting, len(files)), make([][]setting, len(files))
	for i, f := range files {
		old[i], now[i] = testSettings(f.OldPath, f.Old), testSettings(f.Path, f.New)
		for _, s := range old[i] {
			before.add(s.name())
			before.add(s.choices()...)
		}
		for _, s := range now[i] {
			after.add(s.choices()...)
		}
	}
	for i, f := range files {
		for _, s := range notIn(old[i], now[i]) {
			for _, choice := range s.choices() {
				if before[choice] > 0 || holdsNoTests().MatchString(s.value) {
					continue
				}
				if !including().MatchString(s.name()) || (before[s.name()] == 0 && f.OldPath != "") {
					found = append(found, weakened(f.Path, s.line, quoted(choice)+" was added, which leaves tests out"))
				}
			}
		}
		for _, s := range notIn(now[i], old[i]) {
			remains := slices.ContainsFunc(now[i], func(other setting) bool { return other.name() == s.name() })
			if including().MatchString(s.name()) && remains && after[s.choices()[0]] == 0 {
				caveat := weakened(f.OldPath, s.line, quoted(s.choices()[0])+" is gone from the tests that are run")
				caveat.Deleted = true
				found = append(found, caveat)
			}
		}
		found = append(found, newHooks(f)...)
	}
	return found
}

func (s setting) isTestScript() bool { return s.key == "scripts.test" }

// choices are the ways in which a setting chooses among tests.
func (s setting) choices() (choices []string) {
	whole := s.name() + "=" + s.value
	if excluding().MatchString(s.name()) || including().MatchString(s.name()) || switches().MatchString(whole) {
		return []string{whole}
	}
	if s.name() == "addopts" || s.name() == "commands" {
		return narrowings(s.value)
	}
	if s.isTestScript() {
		// To vitest this one means "do not watch".
		return narrowings(strings.ReplaceAll(s.value, "--run", ""))
	}
	return nil
}

func narrowings(command string) (options []string) {
	for _, option := range narrowing().FindAllString(command, -1) {
		options = append(options, strings.TrimSpace(option))
	}
	return options
}

// newHooks names the hooks of pytest that decide what runs, or how it is reported.
func newHooks(f File) (found []state.Caveat) {
	if path.Base(f.Path) != "conftest.py" {
		return nil
	}
	old, now := decoded(f.Old), decoded(f.New)
	for _, hook := range collectionHook().FindAllStringSubmatch(now, -1) {
		if !strings.Contains(old, hook[0]) {
			found = append(found, weakened(f.Path, code.LineOf(now, hook[0]), quoted(hook[1])+" was added, which can leave tests out or pass them"))
		}
	}
	return found
}
