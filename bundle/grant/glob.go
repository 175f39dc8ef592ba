package grant

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// anchor is where the path in a rule starts.
type anchor int

const (
	fromDir  anchor = iota // x or ./x
	fromRoot               // /x
	fromHome               // ~/x
	fromDisk               // //x
)

func splitAnchor(spec string) (anchor, string) {
	switch {
	case strings.HasPrefix(spec, "//"):
		return fromDisk, strings.TrimLeft(spec, "/")
	case strings.HasPrefix(spec, "/"):
		return fromRoot, spec[1:]
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		return fromHome, strings.TrimLeft(spec[1:], "/")
	}
	return fromDir, strings.TrimPrefix(spec, "./")
}

// floats reports whether a relative pattern matches at any depth, as in .gitignore.
func floats(spec string) bool {
	name := strings.TrimSuffix(spec, "/")
	bareName := !strings.Contains(name, "/") && name != "." && name != ".."
	return bareName || strings.HasPrefix(spec, "**/")
}

// SplitGlob parts a pattern into its leading plain folders, unescaped, and the rest.
func SplitGlob(pattern string) (base, glob string) {
	var plain []string
	for rest := strings.TrimSuffix(pattern, "/"); rest != ""; {
		segment, after, _ := strings.Cut(rest, "/")
		literal, ok := literalSegment(segment)
		if !ok {
			return strings.Join(plain, "/"), rest
		}
		plain, rest = append(plain, literal), after
	}
	return strings.Join(plain, "/"), ""
}

func literalSegment(segment string) (string, bool) {
	var literal strings.Builder
	for i := 0; i < len(segment); i++ {
		if strings.IndexByte("*?[", segment[i]) >= 0 {
			return "", false
		}
		if segment[i] == '\\' && i+1 < len(segment) {
			i++
		}
		literal.WriteByte(segment[i])
	}
	return literal.String(), true
}

// Claude Code has no way to quote a ?, which therefore stays a wildcard.
var escapeGlob = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "*", `\*`)

// Rules know no alternatives in braces.
var plainBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func everything(glob string) bool {
	return slices.Contains([]string{"", "*", "**", "**/*"}, glob)
}

// PathPattern is the specifier of a Read or an Edit rule, made absolute.
type PathPattern struct {
	Base     string // a plain path
	Glob     string // below base; empty for base itself and all under it
	Floating bool   // it also holds outside base, at any depth
}

// Pattern anchors a specifier. A ban, which is a deny or an ask rule, reads ./name and name/**
// as Claude Code may: at any depth.
func (at Places) Pattern(spec string, ban bool) PathPattern {
	from, glob := splitAnchor(spec)
	start := map[anchor]string{fromDir: at.Dir, fromRoot: at.Root, fromHome: at.Home, fromDisk: "/"}[from]
	wide := ban && from == fromDir
	floatingBan := wide && floats(strings.TrimSuffix(glob, "/**"))
	anyDepth := (from == fromDir && floats(spec)) || floatingBan
	if anyDepth && !everything(glob) {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.HasPrefix(glob, "**/") {
			glob = "**/" + glob
		}
		return PathPattern{Base: start, Glob: glob, Floating: wide && floats(spec)}
	}
	base, glob := SplitGlob(glob)
	return PathPattern{Base: path.Join(start, base), Glob: glob}
}

// Matches reports whether a file, or a folder above it, fits the pattern.
func (p PathPattern) Matches(file string) bool {
	rel, inside := disk.Within(p.Base, file)
	if !inside && !p.Floating {
		return false
	}
	if !inside {
		rel = strings.TrimPrefix(file, "/")
	}
	if p.Glob == "" || p.Glob == "**" {
		return true
	}
	glob := plainBraces.Replace(p.Glob)
	matches := doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
	return rel != "" && rel != "." && matches
}

// Folded is the pattern in the spelling of Fold.
func (p PathPattern) Folded() PathPattern {
	return PathPattern{Base: Fold(p.Base), Glob: Fold(p.Glob), Floating: p.Floating}
}

// Fold gives one spelling to the names that macOS takes for the same.
func Fold(name string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(name))) }

func (p PathPattern) covers(other PathPattern) bool {
	_, inside := disk.Within(p.Base, other.Base)
	switch {
	case !inside:
		return false
	case other.Glob == "":
		return p.Matches(other.Base)
	case p.Glob == other.Glob:
		return p.Base == other.Base || strings.HasPrefix(p.Glob, "**")
	}
	return everything(p.Glob) || p.Glob == "**/"+other.Glob || p.Matches(other.Base)
}

// Places are the absolute folders from which paths start.
type Places struct {
	Root string // the repository: /x in a rule, and where reading needs no rule
	Dir  string // the working folder at the start: x and ./x in a rule
	Home string // ~/x
}

// Anchored respells the path of a deny or an ask rule as an absolute one.
func (at Places) Anchored(rule Rule) string {
	if !rule.IsPath() {
		return rule.Raw
	}
	pattern := at.Pattern(rule.Spec, true)
	// A floating pattern holds on the whole disk, unless a folder above the project fits it.
	everywhere := PathPattern{Base: "/", Glob: pattern.Glob}
	if pattern.Floating && !everywhere.Folded().Matches(Fold(at.Dir)) {
		pattern = everywhere
	}
	return Spell(rule.Tool, "/"+path.Join(escapeGlob.Replace(pattern.Base), pattern.Glob)).Raw
}
