package survey

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

// kind is what a file is for.
type kind uint8

const (
	source kind = iota
	test
	document
	settings // and any other text that is not code
	example
	changelog
)

// share is the part of its score that a file keeps, unless the task asks for its
// kind. Prose repeats a task's words more than the code that has to change does.
var share = [...]float64{source: 1, test: 0.55, document: 0.55, settings: 0.55, example: 0.55, changelog: 0.3}

// kindWords are the words by which a task asks for a kind of file.
var kindWords = map[string]kind{
	"test": test, "tests": test, "spec": test, "flaky": test, "coverage": test, "benchmark": test,
	"doc": document, "docs": document, "document": document, "documentation": document, "readme": document, "manual": document,
	"ci": settings, "workflow": settings, "dependency": settings, "dependencies": settings, "bump": settings,
	"docker": settings, "dockerfile": settings, "makefile": settings, "yaml": settings, "translation": settings,
	"example": example, "examples": example, "changelog": changelog,
}

var (
	codeExtensions = text.Set(`.astro .bash .c .cc .cjs .clj .cpp .cs .css .cts .cxx .dart .el .elm .erb .erl .ex .exs .fish .fs .go
		.graphql .groovy .h .hpp .hs .html .java .jl .js .jsx .kt .lua .m .mjs .ml .mm .mts .nim .nix .php .pl .pm .proto .ps1
		.py .r .rb .rs .scala .scss .sh .sol .sql .svelte .swift .tf .ts .tsx .vim .vue .zig .zsh`)
	proseExtensions = text.Set(".md .markdown .mdx .rst .txt .adoc .org .tex .1")
	testFolders     = text.Set("test tests __tests__ spec testdata fixtures __mocks__ e2e")
	exampleFolders  = text.Set("example examples samples demo demos bench benches benchmarks")
	changelogNames  = text.Set("changelog changes history news releases release-notes license authors")
)

func kindOf(file string) kind {
	dir, base := path.Split(file)
	extension := strings.ToLower(path.Ext(base))
	name := strings.TrimSuffix(base, path.Ext(base))
	code := codeExtensions[extension]
	if code && subjectOf(name) != name {
		return test
	}
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		switch {
		case holdsTests(folder):
			return test
		case exampleFolders[folder] && !strings.Contains(dir, "com/example/"):
			return example
		case folder == "docs", folder == "doc":
			code = false
		}
	}
	switch {
	case code:
		return source
	case changelogNames[strings.ToLower(name)]:
		return changelog
	case proseExtensions[extension]:
		return document
	}
	return settings
}

// IsTest reports whether a file's path says that it is a test, or lies among tests.
func IsTest(file string) bool { return kindOf(file) == test }

// IsProse reports whether a file's path says that it is written for people only.
func IsProse(file string) bool {
	kind := kindOf(file)
	return kind == document || kind == changelog
}
