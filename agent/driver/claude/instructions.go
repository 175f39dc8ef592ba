package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/instruct"
)

// preamble has the user's language, which an older CLI tells only in its own prompt.
func (u user) preamble() string {
	if language := asText(u.preferences["language"]); language != "" {
		return "Always respond in " + language + ".\n"
	}
	return ""
}

// instructions finds the files that plain Claude Code would load in the folder
// where the user started, and those of each added folder.
func (u user) instructions(spec agent.Spec, mask environ.Mask) *instruct.Reader {
	launch := spec.LaunchDir()
	layout := instruct.Layout{
		User:   append([]string{filepath.Join(u.dir, "CLAUDE.md")}, rulesIn(u.dir)...),
		Markup: true, Excluded: u.excluded,
		OutsideImports: u.state.Projects[launch].OutsideImports || u.state.Projects[spec.ProjectRoot()].OutsideImports,
	}
	folders := instruct.Between(filepath.VolumeName(launch)+string(filepath.Separator), launch)
	hasOwn := slices.ContainsFunc(folders, func(dir string) bool { return len(u.claudeFiles(dir)) > 0 })
	layout.In = func(dir string) []string {
		files := u.claudeFiles(dir)
		if !hasOwn && len(files) == 0 {
			files = []string{filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, ".claude", "AGENTS.md")}
		}
		return append(files, rulesIn(filepath.Join(dir, ".claude"))...)
	}
	for _, dir := range slices.Concat(folders, spec.AddDirs) {
		layout.Project = append(layout.Project, layout.In(dir)...)
	}
	return instruct.New(spec, mask, layout)
}

// claudeFiles are those of a folder whose presence keeps AGENTS.md from being read.
func (u user) claudeFiles(dir string) []string {
	files := instruct.Existing(
		filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, ".claude", "CLAUDE.md"), filepath.Join(dir, "CLAUDE.local.md"),
	)
	return slices.DeleteFunc(files, func(file string) bool { return filepath.Dir(file) == u.dir })
}

// rulesIn lists the rules of a .claude folder.
func rulesIn(dir string) []string {
	const deepest = "rules/{*.md,*/*.md,*/*/*.md,*/*/*/*.md}" // links are followed, so ** could go round for ever
	names, _ := doublestar.Glob(os.DirFS(dir), deepest)
	slices.Sort(names)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// The instructions that a Read brings go with its result, through a hook. The CLI
// replaces a hook's text of 10,000 characters with a preview, so several share it.
const (
	readEvent = "PostToolUse"
	maxPiece  = 4900 // in runes, each of which may count as two characters
)

var pieceCallbacks = strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16")

// onRead gives the piece that a callback is for, if there is one.
func (s *session) onRead(r request) hookAnswer {
	s.mu.Lock()
	defer s.mu.Unlock()
	pieces, made := s.pieces[r.ToolUseID]
	if !made {
		due := s.Box.Instructions.After(s.describe(r.ToolUseID, "Read", r.toolUse().Input).Path)
		pieces = splitAtLines(due)
		s.pieces[r.ToolUseID] = pieces
	}
	output := hookOutput{Event: readEvent}
	if i := slices.Index(pieceCallbacks, r.Callback); i < len(pieces) {
		output.Context = fmt.Sprintf("[instructions, part %d of %d]\n%s", i+1, len(pieces), pieces[i])
	}
	return hookAnswer{output}
}

func splitAtLines(text string) (pieces []string) {
	size := maxPiece
	for line := range strings.Lines(text) {
		for part := range slices.Chunk([]rune(line), maxPiece) {
			if size+len(part) > maxPiece {
				pieces, size = append(pieces, ""), 0
			}
			pieces[len(pieces)-1] += string(part)
			size += len(part)
		}
	}
	return pieces
}
