package permit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
)

// controlFiles are the names, of files and of folders, whose content is later
// run or obeyed. Editing one is a way to do what no rule allows.
var controlFiles = []string{
	".git", ".gitconfig", ".gitmodules", ".husky", ".pre-commit-config.yaml", ".vscode", ".idea",
	".claude", ".claude.json", ".mcp.json", ".opencode", "opencode.json", "opencode.jsonc", ".ultraplan",
	".ssh", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile",
}

const maxPath = 4096

// file is a path as a call names it, and where it leads.
type file struct{ named, real string }

// locate takes a path whose .. are still in it, since one that follows a link
// leads to the parent of the link's target.
func locate(absolute string) file { return file{named: path.Clean(absolute), real: resolve(absolute)} }

// resolve follows symbolic links as the system would, and also where the path
// or a link's target does not exist yet.
func resolve(absolute string) string {
	const mostLinks = 255
	at, rest := "/", absolute
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, name)
		target, err := os.Readlink(next)
		if err != nil || links == mostLinks {
			at = next
			continue
		}
		if links, rest = links+1, target+"/"+rest; path.IsAbs(target) {
			at = "/"
		}
	}
	return at
}

func (p *Policy) absolute(name string) string { return from(p.at.Dir, p.untilde(name)) }

func (p *Policy) untilde(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return p.at.Home + name[1:]
	}
	return name
}

func from(dir, name string) string {
	if name = filepath.ToSlash(name); path.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// patterns gives a rule's path in each spelling under which it holds. A link
// inside the repository widens a ban and never a grant, since a clone brings it.
func (p *Policy) patterns(spec string, effect Effect) []pathPattern {
	named := p.at.pattern(spec, Allow)
	resolved := named
	resolved.base = resolve(named.base)
	if effect != Allow {
		wide := p.at.pattern(spec, effect)
		wide.floating = false // only a real path can tell what is outside
		fromRoot := Places{Root: p.real.Root, Dir: p.real.Root, Home: p.real.Home}
		return slices.Compact([]pathPattern{
			resolved.folded(), wide.folded(), p.real.pattern(spec, effect).folded(), fromRoot.pattern(spec, effect).folded(),
		})
	}
	for _, folder := range [][2]string{{p.real.Dir, p.real.Dir}, {p.at.Dir, p.real.Dir}, {p.real.Root, p.real.Root}, {p.at.Root, p.real.Root}} {
		if rel, ok := within(folder[0], named.base); ok {
			resolved.base = path.Join(folder[1], rel)
			break
		}
	}
	return []pathPattern{resolved}
}

func (e entry) reaches(paths ...string) bool {
	return e.whole() || slices.ContainsFunc(e.paths, func(p pathPattern) bool { return slices.ContainsFunc(paths, p.matches) })
}

// bans reports whether a deny or an ask rule is about a tool's use of files. What
// may not be read may not be written either.
func (e entry) bans(tool string) bool {
	return e.namesTool(tool) || e.Tool == read && e.isPath()
}

func (p *Policy) judgeFileTool(call agent.Call) Decision {
	if call.Path == "" && slices.Contains(editTools, call.Tool) {
		if e, effect, ok := p.restricts(func(e entry) bool { return e.namesTool(call.Tool) && e.whole() }); ok {
			return e.decides(effect, call.Tool)
		}
		return doubt("the call does not say which file it changes")
	}
	if len(call.Path) > maxPath || call.Tool == "Glob" && len(call.Query) > maxPath {
		return doubt("its path is too long to follow")
	}
	target := p.absolute(call.Path)
	// A tool may tidy its path before the system sees it, so both readings count.
	decision := p.judgeFile(call.Tool, locate(target)).and(p.judgeFile(call.Tool, locate(path.Clean(target))))
	if call.Tool == "Grep" && searchesSecrets(call.Input) {
		decision = decision.and(doubt("its file pattern takes in files that are named like secrets"))
	}
	if call.Tool == "Glob" {
		base, rest := splitGlob(p.untilde(call.Query))
		if strings.HasPrefix(call.Query, "/") {
			base = "/" + base
		}
		decision = decision.and(p.judgeFile(call.Tool, locate(from(target, base))))
		if strings.Contains(rest, "..") {
			decision = decision.and(doubt(fmt.Sprintf("the pattern %s may lead out of its folder", quote(call.Query))))
		}
	}
	return decision
}

// searchesSecrets looks at Grep's file pattern, which brings back what .gitignore hides.
func searchesSecrets(input json.RawMessage) bool {
	var arguments struct{ Glob, Include string }
	_ = json.Unmarshal(input, &arguments) // without arguments there is no pattern
	return slices.ContainsFunc(strings.Fields(arguments.Glob+" "+arguments.Include), func(glob string) bool {
		return agent.IsSecretFile(glob) || slices.ContainsFunc(agent.SecretFiles, func(secret string) bool {
			return doublestar.MatchUnvalidated(path.Base(glob), strings.ReplaceAll(secret, "*", ""))
		})
	})
}

// judgeFile decides one tool's use of one file.
func (p *Policy) judgeFile(tool string, f file) Decision {
	if decision := p.objection(tool, f); decision.Effect != Allow {
		return decision
	}
	if e, ok := p.first(Allow, func(e entry) bool { return e.namesTool(tool) && e.reaches(f.real) }); ok {
		return e.decides(Allow, p.describe(tool, f))
	}
	if slices.Contains(readTools, tool) && p.inside(f) {
		return free("reading inside the repository needs no rule")
	}
	return unruled(p.describe(tool, f), p.folderRule(tool, f))
}

// objection is Allow unless a rule restricts the file, or it is a guarded one
// that no allow rule names. A rule for a whole folder does not name it.
func (p *Policy) objection(tool string, f file) Decision {
	spellings := []string{fold(f.named), fold(f.real)}
	if e, effect, ok := p.restricts(func(e entry) bool { return e.bans(tool) && e.reaches(spellings...) }); ok {
		return e.decides(effect, p.describe(tool, f))
	}
	why := cmp.Or(p.guarded(tool, f.real), p.guarded(tool, f.named))
	if why == "" {
		return free("")
	}
	if _, ok := p.first(Allow, func(e entry) bool { return p.namesGuarded(e, tool, f) }); ok {
		return free("")
	}
	return unruled(p.describe(tool, f)+", which "+why, fileRule(tool, f.real))
}

// namesGuarded reports whether an allow rule is about a guarded file on purpose.
func (p *Policy) namesGuarded(e entry, tool string, f file) bool {
	if !e.namesTool(tool) || !e.isPath() || !e.reaches(f.real) {
		return false
	}
	pattern := path.Join(e.paths[0].base, e.paths[0].glob)
	return pattern == f.real || p.guarded(tool, pattern) != ""
}

// guarded says why a file needs a rule of its own, if it does.
func (p *Policy) guarded(tool, name string) string {
	if agent.IsSecretFile(name) && !isFolder(name) {
		return "is named like a secret"
	}
	isControl := func(segment string) bool { return slices.Contains(controlFiles, segment) }
	if slices.Contains(editTools, tool) && slices.ContainsFunc(strings.Split(fold(p.short(name)), "/"), isControl) {
		return "other programs run or obey"
	}
	return ""
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (p *Policy) inside(f file) bool {
	_, inRoot := within(p.real.Root, f.real)
	_, inDir := within(p.real.Dir, f.real)
	return inRoot || inDir
}

// short is a path from the root, if it lies there.
func (p *Policy) short(name string) string {
	for _, folder := range []string{p.at.Root, p.real.Root} {
		if rel, ok := within(folder, name); ok {
			return cmp.Or(rel, ".")
		}
	}
	return name
}

func (p *Policy) describe(tool string, f file) string {
	what := "reading " + quote(p.short(f.named))
	if slices.Contains(editTools, tool) {
		what = "editing " + quote(p.short(f.named))
	}
	if p.short(f.real) != p.short(f.named) {
		what += " (a link to " + quote(p.short(f.real)) + ")"
	}
	return what
}

// folderRule offers a file's folder, but not one as wide as the disk or the user's home.
func (p *Policy) folderRule(tool string, f file) string {
	folder := f.real
	if !isFolder(folder) {
		folder = path.Dir(folder)
	}
	if _, wide := within(folder, p.real.Home); (wide || folder == "/") && !p.inside(f) {
		return fileRule(tool, f.real)
	}
	return treeRule(family(tool), folder)
}

func fileRule(tool, absolute string) string {
	return spell(family(tool), "/"+escapeGlob.Replace(tidy(absolute))).Raw
}

func family(tool string) string {
	if slices.Contains(editTools, tool) {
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
