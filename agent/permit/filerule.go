package permit

import (
	"path"
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/disk"
)

// folderRule offers a file's own folder, but not one as wide as the repository, the user's home or the disk.
func (p *Policy) folderRule(tool string, f file) string {
	folder := f.real
	if !isFolder(folder) {
		folder = path.Dir(folder)
	}
	_, holdsHome := disk.Within(folder, p.real.Home)
	_, holdsRoot := disk.Within(folder, p.real.Root)
	if holdsRoot && folder != f.real || (holdsHome || folder == "/") && !p.inside(f) {
		return fileRule(tool, f.real)
	}
	return treeRule(family(tool), folder)
}

func fileRule(tool, absolute string) string {
	return spell(family(tool), "/"+escapeGlob.Replace(tidy(absolute))).Raw
}

func family(tool string) string {
	if IsEditTool(tool) {
		return edit
	}
	return read
}

// EditRule allows changing one file, or all under one folder, wherever the shell
// is. The path is taken literally, apart from a final /**.
func EditRule(absPath string) string {
	if folder, ok := strings.CutSuffix(filepath.ToSlash(absPath), "/**"); ok {
		return treeRule(edit, folder)
	}
	return fileRule(edit, absPath)
}

// ReadRule allows reading all under a folder.
func ReadRule(absGlobRoot string) string {
	return treeRule(read, strings.TrimSuffix(filepath.ToSlash(absGlobRoot), "/**"))
}

func treeRule(tool, folder string) string {
	return spell(tool, "/"+path.Join("/", escapeGlob.Replace(folder), "**")).Raw
}
