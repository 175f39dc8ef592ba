package permit

import (
	"path"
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
	return strings.HasPrefix(spec, "**/") || !strings.Contains(name, "/") && name != "." && name != ".."
}

// splitGlob parts a pattern into its leading plain folders, unescaped, and the rest.
func splitGlob(pattern string) (base, glob string) {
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
	return glob == "" || glob == "*" || glob == "**" || glob == "**/*"
}

// pathPattern is the specifier of a Read or an Edit rule, made absolute.
type pathPattern struct {
	base     string // a plain path
	glob     string // below base; empty for base itself and all under it
	floating bool   // it also holds outside base, at any depth
}

// pattern anchors a specifier. A deny or an ask rule reads ./name and name/**
// as Claude Code may: at any depth.
func (at Places) pattern(spec string, effect Effect) pathPattern {
	from, glob := splitAnchor(spec)
	start := map[anchor]string{fromDir: at.Dir, fromRoot: at.Root, fromHome: at.Home, fromDisk: "/"}[from]
	wide := effect != Allow && from == fromDir
	if !everything(glob) && (from == fromDir && floats(spec) || wide && floats(strings.TrimSuffix(glob, "/**"))) {
		if glob = strings.TrimSuffix(glob, "/"); !strings.HasPrefix(glob, "**/") {
			glob = "**/" + glob
		}
		return pathPattern{base: start, glob: glob, floating: wide && floats(spec)}
	}
	base, glob := splitGlob(glob)
	return pathPattern{base: path.Join(start, base), glob: glob}
}

// matches reports whether a file, or a folder above it, fits the pattern.
func (p pathPattern) matches(file string) bool {
	rel, inside := disk.Within(p.base, file)
	if !inside && !p.floating {
		return false
	}
	if !inside {
		rel = strings.TrimPrefix(file, "/")
	}
	if p.glob == "" || p.glob == "**" {
		return true
	}
	glob := plainBraces.Replace(p.glob)
	return rel != "" && rel != "." && (doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel))
}

func (p pathPattern) folded() pathPattern {
	return pathPattern{base: fold(p.base), glob: fold(p.glob), floating: p.floating}
}

// fold gives one spelling to the names that macOS takes for the same.
func fold(name string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(name))) }

func (p pathPattern) covers(other pathPattern) bool {
	_, inside := disk.Within(p.base, other.base)
	switch {
	case !inside:
		return false
	case other.glob == "":
		return p.matches(other.base)
	case p.glob == other.glob:
		return p.base == other.base || strings.HasPrefix(p.glob, "**")
	}
	return everything(p.glob) || p.glob == "**/"+other.glob || p.matches(other.base)
}
