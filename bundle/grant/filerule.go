package grant

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// FileRule lets a tool use one file.
func FileRule(tool, absolute string) string {
	return Spell(family(tool), "/"+escapeGlob.Replace(filepath.ToSlash(filepath.Clean(absolute)))).Raw
}

func family(tool string) string {
	if IsEditTool(tool) {
		return Edit
	}
	return Read
}

// EditRule allows changing one file, or all under one folder, wherever the shell
// is. The path is taken literally, apart from a final /**.
func EditRule(absPath string) string {
	if folder, ok := strings.CutSuffix(filepath.ToSlash(absPath), "/**"); ok {
		return TreeRule(Edit, folder)
	}
	return FileRule(Edit, absPath)
}

// ReadRule allows reading all under a folder.
func ReadRule(folder string) string { return TreeRule(Read, filepath.ToSlash(folder)) }

// TreeRule lets a tool use all under a folder.
func TreeRule(tool, folder string) string {
	return Spell(family(tool), "/"+path.Join("/", escapeGlob.Replace(folder), "**")).Raw
}

// controlFiles are the names, of files and of folders, whose content is later
// run or obeyed. Editing one is a way to do what no rule allows.
var controlFiles = []string{
	".git", ".gitconfig", ".gitmodules", ".husky", ".githooks", ".pre-commit-config.yaml", ".vscode", ".idea",
	".claude", ".claude.json", ".mcp.json", ".opencode", "opencode.json", "opencode.jsonc", ".codex", ".ultraplan",
	".ssh", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile",
}

// IsControlName reports whether a file or folder of this name is a control file: one
// whose content other programs run or obey.
func IsControlName(name string) bool { return slices.Contains(controlFiles, Fold(name)) }
