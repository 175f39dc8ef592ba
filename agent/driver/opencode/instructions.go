package opencode

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/instruct"
)

//go:embed prompt.md
var preamble string

// projectInstructions finds the files that plain opencode would load in the folder
// where the user started, and those of each added folder. It loads the user's own itself.
func (u user) projectInstructions(spec agent.Spec, mask environ.Mask) *instruct.Reader {
	names := []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"}
	for _, off := range []string{"OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"} {
		if value := u.env.Get(off); value == "1" || strings.EqualFold(value, "true") {
			names = []string{"AGENTS.md", "CONTEXT.md"}
		}
	}
	// Of the names, the first that any of the folders has is the one that counts.
	find := func(folders ...string) (files []string) {
		for _, name := range names {
			for _, dir := range folders {
				files = append(files, instruct.Existing(filepath.Join(dir, name))...)
			}
			if len(files) > 0 {
				break
			}
		}
		return files
	}
	folders := instruct.Between(spec.ProjectRoot(), spec.LaunchDir())
	layout := instruct.Layout{Project: find(folders...)}
	layout.In = func(dir string) []string {
		if slices.Contains(folders, dir) {
			return nil
		}
		return find(dir)
	}
	for _, dir := range spec.AddDirs {
		layout.Project = append(layout.Project, find(dir)...)
	}
	for _, glob := range u.instructions {
		for _, dir := range folders {
			// A pattern that leaves its folder, or is a URL, matches nothing.
			matches, _ := doublestar.Glob(os.DirFS(dir), strings.TrimPrefix(glob, "./"), doublestar.WithNoFollow())
			for _, name := range matches {
				layout.Project = append(layout.Project, filepath.Join(dir, name))
			}
		}
	}
	return instruct.New(spec, mask, layout)
}
