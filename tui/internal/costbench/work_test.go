package costbench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// This file makes the work from any repository. It knows nothing of how the program chooses the code that it hands on.

const task = "Record an audit note at each place that the rollout touches"

// comments spells a comment in each kind of file that the work can change. Code is preferred to the others.
var (
	comments = map[string]string{
		".go": "// %s", ".js": "// %s", ".ts": "// %s", ".tsx": "// %s", ".rs": "// %s", ".java": "// %s", ".c": "// %s", ".cpp": "// %s",
		".kt": "// %s", ".cs": "// %s", ".swift": "// %s", ".php": "// %s", ".py": "# %s", ".rb": "# %s",
		".md": "<!-- %s -->", ".yaml": "# %s", ".mod": "// %s",
	}
	notCode = []string{".md", ".yaml", ".mod"}
)

// maxFile is the largest file that every agent shows in one read.
const maxFile = 32 << 10

// place is the one definition in a file that matters to the work.
type place struct {
	path    string
	line    int
	first   string // that line, which stands once in the file
	block   string // the whole definition
	imports string
}

func (p place) cited() string { return fmt.Sprintf("`%s:%d`", p.path, p.line) }

// addition is what the work writes above the place.
func (p place) addition() (lines string) {
	indent := p.first[:indentOf(p.first)]
	for n := range 8 {
		lines += indent + fmt.Sprintf(comments[filepath.Ext(p.path)], fmt.Sprintf("audit note %d: the rollout is recorded here before anything else", n+1)) + "\n"
	}
	return lines
}

var (
	defines = regexp.MustCompile(`^\s*(export |pub |public |private |static |async )*(func|def|function|fn|fun|void|int)\b.*[({:]\s*$`)
	imports = regexp.MustCompile(`\A(?s:.*?)((?m:^(?:import \((?s:.*?)^\)|(?:import|from|use|using|#include) .*)\n+)+)`)
)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// placeIn chooses the middle one of a file's functions, or else of its lines.
func placeIn(path, content string) (p place, found bool) {
	lines := strings.Split(content, "\n")
	var unique, functions []int
	for i, line := range lines {
		if strings.TrimSpace(line) != "" && strings.Count(content, line) == 1 {
			unique = append(unique, i)
			if defines.MatchString(line) {
				functions = append(functions, i)
			}
		}
	}
	if len(functions) == 0 {
		functions = unique
	}
	if len(functions) == 0 {
		return place{}, false
	}
	first := functions[len(functions)/2]
	last := first
	for i := first + 1; i < len(lines); i++ {
		inside := indentOf(lines[i]) > indentOf(lines[first]) || text.HasAnyPrefix(strings.TrimSpace(lines[i]), ")", "}")
		if strings.TrimSpace(lines[i]) != "" && !inside {
			break
		}
		last = i
	}
	p = place{path: path, line: first + 1, first: lines[first], block: strings.Join(lines[first:last+1], "\n")}
	if match := imports.FindStringSubmatch(content); match != nil {
		p.imports = match[1]
	}
	return p, true
}

// placesIn chooses up to count files of a repository by the hashes of their names, code first.
func placesIn(dir string, files []string, count int) (places []place) {
	rank := func(file string) string {
		return fmt.Sprint(slices.Contains(notCode, filepath.Ext(file)), text.Hash(file))
	}
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) }) {
		data, err := os.ReadFile(filepath.Join(dir, file))
		unfit := comments[filepath.Ext(file)] == "" || secret.IsFile(file) || strings.ContainsAny(file, " '") || strings.Contains(string(data), "\r")
		if err != nil || unfit || len(data) > maxFile {
			continue
		}
		if p, found := placeIn(file, string(data)); found && len(places) < count {
			places = append(places, p)
		}
	}
	return places
}

// work is what both sides do.
type work struct {
	read   []place   // all that is read in order to plan
	steps  [][]place // the changes
	reused []place   // cited by the plan, and not changed
	// unforeseen is read in planning and cited by no plan, and turns out to be needed for the third step.
	unforeseen []place
	staffed    bool // with two explorers and a designer, and on the plain side two reviews
}

func smallWork(places []place) work {
	return work{read: places[:3], steps: [][]place{places[:2]}, reused: places[2:3]}
}

func mediumWork(places []place) work {
	return work{
		read: places, steps: [][]place{places[:2], places[2:3], places[3:4], places[4:5], places[5:6]},
		reused: places[6:8], unforeseen: places[8:9],
	}
}

func staffedWork(places []place) work {
	w := mediumWork(places)
	w.staffed = true
	return w
}

func (w work) changed() []place { return slices.Concat(w.steps...) }

func (w work) verification() string { return "grep -q 'audit note 8' " + w.steps[0][0].path }

// share is the part of the reading that falls to one of two explorers.
func (w work) share(explorer int) []place {
	return slices.Collect(slices.Chunk(w.read, (len(w.read)+1)/2))[explorer]
}

func (w work) mission(explorer int) string {
	return fmt.Sprintf("Area %d: find where the rollout passes through, starting at %s, and what a note there must respect.", explorer+1, w.share(explorer)[0].path)
}

func finding(p place) string {
	return "The rollout passes through " + p.cited() + ", which keeps no record of it and is called before any state is saved."
}

func (w work) approach() string {
	description := "Add the note above each definition, in the order of the calls, and leave their signatures alone:"
	for _, p := range w.changed() {
		description += " " + p.cited()
	}
	return description + ". Each note says what is recorded and when."
}

func (w work) plan() string {
	plan := "# Implementation Plan: Audit notes\n\n## Context\nThe rollout leaves no trace, so each place that it touches gets a note.\n\n## Changes\n"
	for i, p := range w.changed() {
		plan += fmt.Sprintf("\n### Place %d\n- **File**: %s\n- **Change**: put the audit note above this definition, and keep what it does\n", i+1, p.cited())
		if i < len(w.reused) {
			plan += "- **Reuses**: the wording at " + w.reused[i].cited() + "\n"
		}
	}
	plan += "\n## Implementation Sequence\n"
	for i, step := range w.steps {
		plan += fmt.Sprintf("%d. Add the note in", i+1)
		for _, p := range step {
			plan += " `" + p.path + "`"
		}
		plan += "\n"
	}
	return plan + "\n## Edge Cases & Risks\n- A note can go stale: each stands directly above its code\n\n## Verification\n`" + w.verification() + "`\n"
}

// lineMark is what tools put before a line of a file or of a diff.
var lineMark = regexp.MustCompile(`(?m)^[ \t+]*(\d+[ +]?(\t|: |:$|→|$))?[ \t+]*`)

// bare is text without line numbers, indentation and empty lines.
func bare(lines string) string {
	return strings.Join(strings.FieldsFunc(lineMark.ReplaceAllString(lines, ""), func(r rune) bool { return r == '\n' }), "\n")
}

// need is code that a role must have before it: all these lines, unbroken.
type need struct{ path, lines string }

func blocks(places ...place) (needs []need) {
	for _, p := range places {
		needs = append(needs, need{p.path, p.block})
	}
	return needs
}

// toChange is what an editor of the places needs: their files' imports too.
func toChange(places ...place) (needs []need) {
	for _, p := range places {
		needs = append(needs, need{p.path, p.block}, need{p.path, p.imports})
	}
	return needs
}

// asChanged is what a reviewer of the code needs: each addition with its whole definition.
func asChanged(places ...place) (needs []need) {
	for _, p := range places {
		needs = append(needs, need{p.path, p.addition() + p.block})
	}
	return needs
}

// lacking names the files of the needs that a conversation does not hold.
func lacking(conversation string, needs []need) (paths []string) {
	held := bare(conversation)
	for _, n := range needs {
		if !strings.Contains(held, bare(n.lines)) && !slices.Contains(paths, n.path) {
			paths = append(paths, n.path)
		}
	}
	return paths
}
