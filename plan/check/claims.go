package check

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// claims checks what the plan says of the code beside its references. None is sure enough to be an error.
func (c *checker) claims(ctx context.Context) error {
	for _, quote := range c.doc.Quotes {
		c.checkQuote(quote)
	}
	for _, imported := range c.doc.Imports {
		c.checkImport(imported)
	}
	for _, line := range c.doc.Swallowed {
		c.warn("swallowed", line, "this heading stands inside a code block, so it is no step", "close the block above it")
	}
	return c.checkExisting(ctx)
}

// warn reports a warning, once however many lines would have it.
func (c *checker) warn(rule string, line int, message, suggestion string) {
	if !c.warned[message] {
		c.add(Finding{Rule: rule, Severity: Warning, PlanLine: line, Message: message, Suggestion: suggestion})
	}
	c.warned[message] = c.warned[message] || !c.doc.Waivers[line]
}

// squeezed is code without its spacing, quotes and commas, in which a faithful copy may differ.
func squeezed(code string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`"',;`, r) {
			return -1
		}
		return r
	}, code)
}

var trailingComment = text.NewPattern(`\s+(?://|#|--)\s.*`)

// checkQuote wants the file to hold at least half of the lines that the plan shows as its own.
func (c *checker) checkQuote(quote plan.Quote) {
	to := c.targets[quote.File]
	if to.status != OK || to.several || c.file(to.path) == nil || c.changedBefore(to.path, quote) {
		return
	}
	content := squeezed(strings.Join(c.file(to.path).Lines, ""))
	var lacking []string
	compared := 0
	for _, line := range quote.Lines {
		line = strings.TrimSpace(trailingComment().ReplaceAllString(line, ""))
		if len(squeezed(line)) < 8 || code.IsComment(line) || strings.Contains(line, "...") || strings.Contains(line, "…") {
			continue
		}
		compared++
		if !strings.Contains(content, squeezed(line)) {
			lacking = append(lacking, line)
		}
	}
	if 2*len(lacking) > compared {
		c.warn("quoted-code", quote.Line,
			fmt.Sprintf("%s does not hold the code that is quoted from it: %s", to.path,
				shown(lacking[0])), "read the file again")
	}
}

// changedBefore reports whether an earlier step changes a file, so that a quotation may be of that step's work.
func (c *checker) changedBefore(p string, quote plan.Quote) bool {
	for _, step := range c.doc.Steps {
		if step.EndLine >= quote.Line {
			break
		}
		for i := range c.between(step.Line, step.EndLine) {
			if c.targets[i].path == p && c.doc.References[i].Intent.Changes() {
				return true
			}
		}
	}
	return false
}

var moduleLine = text.NewPattern(`(?m)^module\s+"?([^\s"]+)`)

// checkImport looks for a module of the repository that proposed code imports. Libraries are passed over.
func (c *checker) checkImport(imported plan.Import) {
	var stem string
	var endings []string
	switch module := imported.Module; imported.Language {
	case ".py":
		stem, endings = strings.ReplaceAll(module, ".", "/"), []string{".py", ".pyi", ".pyx"}
		top, _, _ := strings.Cut(stem, "/")
		if c.isDependency(top) || !slices.ContainsFunc(endingIn(c.files, top+"/__init__.py", composed), c.isTopPackage) {
			return
		}
	case ".go":
		data, _ := c.repo.ReadFile("go.mod") // without one, no import is known to be the repository's
		m := moduleLine().FindSubmatch(data)
		if m == nil || !strings.HasPrefix(module, string(m[1])+"/") {
			return
		}
		stem = module[len(m[1])+1:]
	default:
		endings = []string{"", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".d.ts", ".vue", ".svelte", ".json"}
		stem = c.scriptModule(imported)
		if stem == "" {
			return
		}
	}
	known := func(p string) bool {
		return len(endingIn(c.files, p, composed)) > 0 || c.isPlanned(p)
	}
	if c.hasFolder(stem) || len(endingIn(c.createdFolders, stem, composed)) > 0 || c.isPlannedFolder(stem) ||
		slices.ContainsFunc(endings, func(ending string) bool { return known(stem + ending) }) {
		return
	}
	c.warn("missing-import", imported.Line,
		fmt.Sprintf("the code imports %s, which does not exist and which the plan does not create", imported.Module),
		"correct the import, or add its file to the plan")
}

// isTopPackage reports whether an __init__.py is that of a package which lies in no other.
func (c *checker) isTopPackage(marker string) bool {
	_, nested := c.onDisk(path.Join(path.Dir(path.Dir(marker)), "__init__.py"))
	return !nested
}

// scriptModule is the path, less its extension, that a JavaScript import ends in. It is "" if that cannot be known.
func (c *checker) scriptModule(imported plan.Import) string {
	module := strings.TrimSuffix(imported.Module, ".js")
	if below, aliased := strings.CutPrefix(module, "@/"); aliased {
		if top, _, _ := strings.Cut(below, "/"); c.hasFolder(top) &&
			!strings.HasPrefix(below, "components/ui/") { // these come from a generator
			return below
		}
		return ""
	}
	// The block may be for another file than the one above it, so only the end of the path is held to.
	for strings.HasPrefix(module, "./") || strings.HasPrefix(module, "../") {
		_, module, _ = strings.Cut(module, "/")
	}
	if imported.File < 0 || strings.ContainsAny(module, "$+") || strings.Contains(module, "generated") {
		return ""
	}
	return module
}

// isPlanned reports whether the plan creates a file, or cites it and so has had its finding.
func (c *checker) isPlanned(p string) bool {
	return c.createdAs(plan.Reference{}, p) != "" || c.doc.Drafts(p) ||
		slices.ContainsFunc(c.doc.References, func(ref plan.Reference) bool { return plan.SameFile(ref.Path, p) })
}

func (c *checker) isPlannedFolder(dir string) bool {
	return slices.ContainsFunc(c.doc.References,
		func(ref plan.Reference) bool { return strings.Contains("/"+ref.Path+"/", "/"+dir+"/") })
}

const (
	// maxScanned bounds the files that are searched for a name, and scanLimit the bytes of each.
	maxScanned = 20_000
	scanLimit  = 2 << 20
)

// checkExisting searches the repository for the names that the plan calls existing.
func (c *checker) checkExisting(ctx context.Context) error {
	names := slices.DeleteFunc(slices.Clone(c.doc.Existing), func(s plan.Symbol) bool {
		return c.doc.Proposed[s.Name] || c.doc.Declares(s.Name) || len(s.Name) < 4
	})
	if len(names) == 0 {
		return nil
	}
	paths := slices.DeleteFunc(slices.Clone(c.sorted), func(p string) bool { return path.Ext(p) == ".md" })
	found := make([]atomic.Bool, len(names))
	var left atomic.Int64
	left.Store(int64(len(names)))
	search, stop := context.WithCancel(ctx)
	defer stop()
	// The search ends early, with an error that is none, when all have been found.
	_ = c.repo.Scan(search, paths[:min(len(paths), maxScanned)], scanLimit, func(file int, data []byte) {
		for i, symbol := range names {
			holds := !found[i].Load() && (bytes.Contains(data, []byte(symbol.Name)) ||
				strings.Contains(paths[file], symbol.Name))
			if holds && !found[i].Swap(true) && left.Add(-1) == 0 {
				stop()
			}
		}
	})
	for i, symbol := range names {
		switch {
		case found[i].Load():
		case len(paths) > maxScanned:
			c.warn("unchecked", symbol.PlanLine,
				fmt.Sprintf("%s is in none of the first %d files, and the rest were not searched", symbol.Name,
					maxScanned), "name its file")
		default:
			c.warn("missing-symbol", symbol.PlanLine,
				fmt.Sprintf("the plan calls %s existing, and no file holds it", symbol.Name), "name its file, or "+markNew)
		}
	}
	return ctx.Err()
}
