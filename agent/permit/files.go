package permit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
)

// patterns gives a rule's path in each spelling under which it holds. A link
// inside the repository widens a ban and never a grant, since a clone brings it.
func (p *Policy) patterns(spec string, effect Effect) []grant.PathPattern {
	named := p.at.Pattern(spec, false)
	resolved := named
	resolved.Base = disk.Resolve(named.Base)
	if effect != Allow {
		wide := p.at.Pattern(spec, true)
		wide.Floating = false // only a real path can tell what is outside
		return slices.Compact([]grant.PathPattern{resolved.Folded(), wide.Folded(), p.real.Pattern(spec, true).Folded()})
	}
	if within := p.short(named.Base); within != named.Base {
		resolved.Base = path.Join(p.real.Root, within)
	}
	return []grant.PathPattern{resolved}
}

func (e entry) reaches(paths ...string) bool {
	return e.Whole() || slices.ContainsFunc(e.paths, func(p grant.PathPattern) bool { return slices.ContainsFunc(paths, p.Matches) })
}

// bans reports whether a deny or an ask rule is about a tool's use of files. What
// may not be read may not be written either.
func (e entry) bans(tool string) bool {
	return e.NamesTool(tool) || (e.Tool == grant.Read && e.IsPath())
}

// judgeFileTool judges a search by its folder alone. The tool leaves out the files that would be asked about.
func (p *Policy) judgeFileTool(call agent.Call) Decision {
	if call.Path == "" && grant.IsEditTool(call.Tool) {
		if e, effect, ok := p.restricts(func(e entry) bool { return e.NamesTool(call.Tool) && e.Whole() }); ok {
			return e.decides(effect, call.Tool)
		}
		return doubt("the call does not say which file it changes")
	}
	if len(call.Path) > maxPath {
		return doubt("its path is too long to follow")
	}
	target := from(p.at.Dir, call.Path)
	// A tool may tidy its path before the system sees it, so both readings count.
	return p.judgeFile(call.Tool, locate(target)).and(p.judgeFile(call.Tool, locate(path.Clean(target))))
}

// judgeFile decides one tool's use of one file.
func (p *Policy) judgeFile(tool string, f file) Decision {
	if decision := p.objection(tool, f); decision.Effect != Allow {
		return decision
	}
	if e, ok := p.first(Allow, func(e entry) bool { return e.NamesTool(tool) && e.reaches(f.real) }); ok {
		return e.decides(Allow, p.describe(tool, f))
	}
	if grant.IsReadTool(tool) && p.inside(f) {
		return free("reading inside the repository needs no rule")
	}
	if grant.IsEditTool(tool) && p.editsInSandbox(f) {
		return free("with the sandbox, editing inside the work tree needs no rule")
	}
	return unruled(p.describe(tool, f), p.folderRule(tool, f))
}

// objection is Allow unless a rule restricts the file, or it is a guarded one
// that no allow rule names. A rule for a whole folder does not name it.
func (p *Policy) objection(tool string, f file) Decision {
	spellings := []string{grant.Fold(f.named), grant.Fold(f.real)}
	if e, effect, ok := p.restricts(func(e entry) bool { return e.bans(tool) && e.reaches(spellings...) }); ok {
		return e.decides(effect, p.describe(tool, f))
	}
	why := cmp.Or(p.guarded(tool, f.real), p.guarded(tool, f.named))
	if why == "" || p.confined {
		return free("")
	}
	if _, ok := p.first(Allow, func(e entry) bool { return p.namesGuarded(e, tool, f) }); ok {
		return free("")
	}
	return unruled(p.describe(tool, f)+", which "+why, grant.FileRule(tool, f.real))
}

// namesGuarded reports whether an allow rule is about a guarded file on purpose.
func (p *Policy) namesGuarded(e entry, tool string, f file) bool {
	if !e.NamesTool(tool) || !e.IsPath() || !e.reaches(f.real) {
		return false
	}
	pattern := path.Join(e.paths[0].Base, e.paths[0].Glob)
	return pattern == f.real || p.guarded(tool, pattern) != ""
}

// guarded says why a file needs a rule of its own, if it does.
func (p *Policy) guarded(tool, name string) string {
	if secret.IsFile(name) && !disk.IsFolder(name) {
		return "is named like a secret"
	}
	if grant.IsEditTool(tool) && slices.ContainsFunc(strings.Split(p.short(name), "/"), grant.IsControlName) {
		return "other programs run or obey"
	}
	return ""
}

func (p *Policy) describe(tool string, f file) string {
	what := "reading " + quote(p.short(f.named))
	if grant.IsEditTool(tool) {
		what = "editing " + quote(p.short(f.named))
	}
	if p.short(f.real) != p.short(f.named) {
		what += " (a link to " + quote(p.short(f.real)) + ")"
	}
	return what
}

// folderRule offers a file's own folder, but not one as wide as the repository, the user's home or the disk.
func (p *Policy) folderRule(tool string, f file) string {
	folder := f.real
	if !disk.IsFolder(folder) {
		folder = path.Dir(folder)
	}
	_, holdsHome := disk.Within(folder, p.real.Home)
	_, holdsRoot := disk.Within(folder, p.real.Root)
	widensToRoot := holdsRoot && folder != f.real
	widensToHome := (holdsHome || folder == "/") && !p.inside(f)
	if widensToRoot || widensToHome {
		return grant.FileRule(tool, f.real)
	}
	return grant.TreeRule(tool, folder)
}
