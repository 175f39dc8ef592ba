package code

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

// Kind is what a file is for.
type Kind uint8

// The kinds.
const (
	Program Kind = iota
	Test
	Document
	Settings // and any other text that is not code
	Example
	Changelog
)

var (
	codeExtensions = text.Set(`.astro .bash .c .cc .cjs .clj .cpp .cs .css .cts .cxx .dart .el .elm .erb .erl .ex .exs .fish .fs .go
		.graphql .groovy .h .hpp .hs .html .java .jl .js .jsx .kt .lua .m .mjs .ml .mm .mts .nim .nix .php .pl .pm .proto .ps1
		.py .r .rb .rs .scala .scss .sh .sol .sql .svelte .swift .tf .ts .tsx .vim .vue .zig .zsh`)
	proseExtensions = text.Set(".md .markdown .mdx .rst .txt .adoc .org .tex .1")
	testFolders     = text.Set("test tests __tests__ spec testdata fixtures __mocks__ e2e")
	exampleFolders  = text.Set("example examples samples demo demos bench benches benchmarks")
	changelogNames  = text.Set("changelog changes history news releases release-notes license authors")
)

// testPath matches the marks of tests that are no plain ending of a name, and the folders of their data.
var testPath = text.NewPattern(`(?:^|/)(?:conftest\.py|tests?\.\w+|(?:__snapshots__|snapshots|__fixtures__|testFixtures|specs)/.*)$|` +
	`[._-](?:test|spec)(?:-d)?\.\w+$|\.(?:snap|golden)$|IT\.java$`)

// KindOf goes by the path alone.
func KindOf(file string) Kind {
	dir, base := path.Split(file)
	extension := strings.ToLower(path.Ext(base))
	name := strings.TrimSuffix(base, path.Ext(base))
	isCode := codeExtensions[extension]
	if isCode && SubjectOf(name) != name {
		return Test
	}
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		switch {
		case HoldsTests(folder):
			return Test
		case exampleFolders[folder] && !strings.Contains(dir, "com/example/"):
			return Example
		case folder == "docs", folder == "doc":
			isCode = false
		}
	}
	switch {
	case isCode:
		return Program
	case changelogNames[strings.ToLower(name)]:
		return Changelog
	case proseExtensions[extension]:
		return Document
	}
	return Settings
}

// IsTest reports whether a file's path says that it is a test, or something that only tests use.
func IsTest(file string) bool { return KindOf(file) == Test || testPath().MatchString(file) }

// IsProse reports whether a file's path says that it is written for people only.
func IsProse(file string) bool {
	kind := KindOf(file)
	return kind == Document || kind == Changelog
}

// SubjectOf takes the marks of a test off a file's name, which has no extension.
func SubjectOf(name string) string {
	for _, suffix := range []string{"_test", ".test", "-test", "_tests", "_spec", ".spec", "Tests", "Test", "Spec"} {
		if subject, ok := strings.CutSuffix(name, suffix); ok {
			return subject
		}
	}
	return strings.TrimPrefix(name, "test_")
}

// HoldsTests reports whether a folder's name, in lower case, is that of a folder of tests.
func HoldsTests(folder string) bool {
	return testFolders[folder] || strings.HasSuffix(folder, ".tests")
}

// IsCodeExtension reports whether an extension, with its dot, is that of a programming language.
func IsCodeExtension(extension string) bool { return codeExtensions[extension] }

// IsProseExtension reports whether an extension, with its dot, is that of a document.
func IsProseExtension(extension string) bool { return proseExtensions[extension] }
