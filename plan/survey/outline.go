package survey

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// label marks an outline for as long as the user leaves it in.
const label = "Outline made without a model"

const (
	outlineFiles = 5
	maxTitle     = 100
)

// Outline is a plan for the user to finish, in the full format. It cites the five
// best files, and with none it is a blank template.
func Outline(task string, result Result) string {
	hits := result.Files[:min(len(result.Files), outlineFiles)]
	return strings.Join([]string{
		"# Implementation Plan: " + title(task) + "\n",
		"## Context\n" + origin(len(hits), result.Total) + "\n",
		"## Changes\n",
		changes(hits),
		"## Implementation Sequence\n" + sequence(hits),
		"## Edge Cases & Risks\n" + risks(hits),
		"## Verification\n" + verification(result.TestCommand),
	}, "\n")
}

// IsOutline reports whether a plan still carries the label that Outline gave it.
func IsOutline(markdown string) bool {
	return strings.Contains(markdown, "\n"+label)
}

// title is the task's first line, without the marks that would make more of it than text.
func title(task string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(task, "# \t\r\n"), "\n")
	first = strings.ReplaceAll(text.Line(first), "<", `\<`)
	if first == "" {
		return "Untitled"
	}
	first = text.Clip(first, maxTitle)
	// A task may name a file that it wants made, which is no phantom.
	if len(plan.Parse("# "+first).References) > 0 {
		first += " <!-- the task as given -->"
	}
	return first
}

func origin(cited, total int) string {
	switch {
	case total == 0:
		return label + ": there are no files here yet, so fill in this template."
	case cited == 0:
		return fmt.Sprintf("%s: the task's words are in none of the %s here, so fill in this template.", label, text.Count(total, "file"))
	}
	return fmt.Sprintf("%s, from a search of %s, best match first: delete what does not belong and fill in each change.",
		label, text.Count(total, "file"))
}

func changes(hits []Hit) string {
	if len(hits) == 0 {
		return "### First change\n- **File**: (its path)\n- **Change**: (what changes in it)\n"
	}
	var blocks []string
	for _, hit := range hits {
		block := fmt.Sprintf("### %s\n- **File**: `%s:%d`\n- **Change**: (to fill in) %s\n", heading(hit), hit.Path, hit.Line, evidence(hit))
		if len(hit.Tests) > 0 {
			block += "- **Tests**: " + quoted(hit.Tests, "`") + "\n"
		}
		blocks = append(blocks, block)
	}
	return strings.Join(blocks, "\n")
}

// heading is the definition to start from, or else the words of the file's name.
func heading(hit Hit) string {
	if hit.Symbol != "" {
		return "`" + hit.Symbol + "`"
	}
	return cmp.Or(strings.Join(wordPart().FindAllString(path.Base(hit.Path), -1), " "), "File")
}

// evidence says why a file is listed.
func evidence(hit Hit) string {
	// With its dot, a word such as "server.js" would cite a file.
	words := strings.ReplaceAll(quoted(hit.Words[:min(len(hit.Words), 4)], `"`), ".", " ")
	switch {
	case hit.MatchLine == 0:
		return "its path matches " + words
	case hit.MatchLine > hit.Line+3:
		return fmt.Sprintf("matches %s; see line %d", words, hit.MatchLine)
	}
	return "matches " + words
}

func sequence(hits []Hit) string {
	var steps, tests []string
	for _, hit := range hits {
		steps = append(steps, "Make the change in `"+hit.Path+"`")
		for _, file := range hit.Tests {
			if !slices.Contains(tests, file) && !slices.ContainsFunc(hits, func(h Hit) bool { return h.Path == file }) {
				tests = append(tests, file)
			}
		}
	}
	if len(steps) == 0 {
		steps = []string{"(the first step, with its file)"}
	}
	if len(tests) > 0 {
		steps = append(steps, "Cover the change in "+quoted(tests[:min(len(tests), 2)], "`"))
	}
	var out strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&out, "%d. %s\n", i+1, step)
	}
	return out.String()
}

func risks(hits []Hit) string {
	if len(hits) == 0 {
		return "- (what could go wrong): (how to prevent it)\n"
	}
	out := "- The search matches words, not meaning: look for callers, and for code that uses other words\n"
	if best := hits[0]; len(best.Tests) == 0 && code.KindOf(best.Path) == code.Program {
		out += "- No test file is named after `" + best.Path + "`: make sure that a test covers the change\n"
	}
	return out
}

func verification(command string) string {
	if command == "" {
		return "No test command was found: write the command that verifies the change here, in backticks.\n"
	}
	return "`" + command + "`\n"
}

func quoted(items []string, quote string) string {
	return quote + strings.Join(items, quote+", "+quote) + quote
}
