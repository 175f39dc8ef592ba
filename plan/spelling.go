package plan

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ultraplan/plan/sys/text"
)

var (
	sourceExtensions = text.Set(`go rs py pyi rb php java kt kts scala groovy swift mm c h cc cpp cxx hpp hh cs fs vb
		js jsx mjs cjs ts tsx mts cts vue svelte astro dart ex exs erl hs ml clj cljs lua pl zig nim jl gd sol
		sh bash zsh fish ps1 bat sql proto graphql gql prisma tf css scss sass less wgsl glsl hlsl cu cl metal
		razor cshtml xaml erb templ elm`)
	dataExtensions = text.Set(`md mdx mdc markdown rst adoc txt tex json jsonc jsonl json5 yaml yml toml ini cfg conf xml
		html htm csv tsv lock mod sum gradle properties plist csproj sln cmake mk nix tmpl tpl hbs j2 ejs ipynb
		svg png jpg jpeg gif ico webp pdf wasm snap txtar golden tfvars hcl ron tscn dockerfile example`)
	// memberNames are extensions that as often name a field, as in cart.sum.
	memberNames = text.Set(`sum mod lock cfg conf properties example snap less cl fs`)
	receivers   = text.Set(`res resp response req request r this self ctx c e err result args opts options props`)
	// answerKinds are the extensions that are also members of such a receiver, as in res.json.
	answerKinds = text.Set(`json html xml sql`)
	products    = text.Set(`node next nuxt vue react three d3 chart express nest ember backbone angular alpine
		solid p5 pixi moment day video highlight pdf auth socket transformers whisper llama`)
	fileNames = text.Set(`Makefile GNUmakefile Dockerfile Containerfile Justfile justfile Gemfile Rakefile Procfile
		Jenkinsfile Vagrantfile Brewfile Caddyfile CODEOWNERS`)
	systemFolders = text.Set(`etc usr var opt tmp home Users root private mnt srv proc Library Volumes`)

	// cited splits a path from what follows it: lines, a symbol or a fragment.
	cited = text.NewPattern(`^((?:[A-Za-z]:[\\/])?(?:[^:#]|#/|[/_]:[A-Za-z])+?)(?:(?::|#L)([~L]*\d[-–—\d,+~L:. ]*)(?::? ?([A-Za-z_][\w.]*)(?:\(\))?)?|(?:::?|#)([A-Za-z_$][-\w.:$]*?)(?:\(\)|\[.*\])?(?::(\d+(?:-\d+)?))?|#[-\pL\d]*|:)?$`)
	// lineSpan is one entry of a list of lines. A column is passed over.
	lineSpan    = text.NewPattern(`(\d+)(?::\d+)?(?:\s*(?:[-–—]|\.\.|to|through)\s*[~L]*(\d+)(?::\d+)?)?`)
	notInPath   = text.NewPattern("[\x00-\x1f\"'`|;!?^%]|^[^/]*=|=[^/\\]]*$| =|^-|//|^[^/]*\\w\\(|\\w\\([^/]*\\)$|[<>] | [<>&-]|&&|^\\$ ")
	placeholder = text.NewPattern(`<[^<>/]+>|\$\{\w+\}|\$[A-Z][A-Z_\d]*\b|^\$\w+|\{\{?[^{},/$]*\}\}?|/:\w+|Y{4}[-_MDHS]*|[XN]{3,}|x{3,}|\[(?:timestamp|date)\]|(?:^|/)path/to/`)
	host        = text.NewPattern(`^(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|co|in|land|cc|gov|edu)(?:/|$)|^localhost\b`)
	braces      = text.NewPattern(`\{([^{}]*,[^{}]*)\}`)
	escapes     = strings.NewReplacer(`\_`, "_", `\*`, "*", `\[`, "[", `\]`, "]", `\(`, "(", `\)`, ")")
)

const (
	maxPath       = 512
	maxExpansions = 256
)

func extensionOf(p string) string {
	return strings.ToLower(strings.TrimPrefix(path.Ext(p), "."))
}

// IsSource reports whether a path names program text, as opposed to the data,
// settings and documents that a program may also make or find outside its repository.
func IsSource(p string) bool {
	return sourceExtensions[extensionOf(p)]
}

// Language is one extension for all those whose files use and test each other.
func Language(p string) string {
	switch extension := path.Ext(p); extension {
	case ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return ".js"
	case ".h", ".cc", ".cpp", ".cxx", ".hpp":
		return ".c"
	case ".kt", ".groovy":
		return ".java"
	case ".exs":
		return ".ex"
	default:
		return extension
	}
}

func hasExtension(p string) bool {
	return IsSource(p) || dataExtensions[extensionOf(p)]
}

// readReference reads text, which stands at offset start, as a whole citation.
// Outside a code span, more is left in doubt.
func readReference(text string, start int, inCode bool) (Reference, bool) {
	if len(text) > maxPath || (!strings.ContainsAny(text, `./\:`) && !fileNames[text]) {
		return Reference{}, false
	}
	m := cited().FindStringSubmatchIndex(text)
	if m == nil {
		return Reference{}, false
	}
	written := strings.TrimRight(text[:m[3]], " ")
	ref := Reference{Text: text, Start: start, End: start + len(text), PathEnd: start + len(written)}
	if !inCode {
		written = escapes.Replace(written)
	}
	ref.Path = strings.ReplaceAll(strings.ReplaceAll(written, `\\`, "/"), `\`, "/")
	for _, group := range []int{4, 10} {
		if m[group] >= 0 {
			ref.Lines = readSpans(text[m[group]:m[group+1]], start+m[group])
		}
	}
	for _, group := range []int{6, 8} {
		if m[group] >= 0 && IsSource(ref.Path) {
			if symbol, ok := readSymbol(text[m[group]:m[group+1]], start+m[group]); ok {
				symbol.Firm, symbol.Defined = true, true
				ref.Symbols = []Symbol{symbol}
			}
		}
	}
	return ref, ref.classify(inCode)
}

func readSpans(text string, start int) (spans []Span) {
	for _, m := range lineSpan().FindAllStringSubmatchIndex(text, -1) {
		number := func(group int) Number {
			// A number too large to hold becomes the largest, which is past the end of any file.
			value, _ := strconv.ParseInt(text[m[group]:m[group+1]], 10, 32)
			return Number{Value: int(value), Start: start + m[group], End: start + m[group+1]}
		}
		span := Span{From: number(2), To: number(2), Approximate: strings.Contains(text, "~")}
		if m[4] >= 0 {
			span.To = number(4)
		}
		spans = append(spans, span)
	}
	return spans
}

// classify settles the path's kind and doubt, and reports whether it can be a path at all.
func (r *Reference) classify(inCode bool) bool {
	p := r.Path
	if notInPath().MatchString(p) || arity().MatchString(p) || !strings.ContainsFunc(p, unicode.IsLetter) ||
		strings.HasSuffix(p, "...") {
		return false
	}
	if first, _, spaced := strings.Cut(p, " "); spaced &&
		(programs[first] || isCommand(p) || first == strings.ToUpper(first) || hasExtension(first) ||
			strings.Contains(p, " /")) {
		if !braces().MatchString(p) || strings.Contains(braces().ReplaceAllString(p, ""), " ") {
			return false
		}
	}
	p = strings.NewReplacer("/.../", "/**/", "/…/", "/**/").Replace("/" + p)[1:]
	p = strings.TrimPrefix(strings.TrimPrefix(p, "**/"), "./")
	if braces().MatchString(p) {
		p = strings.ReplaceAll(p, ", ", ",")
	}
	switch {
	case placeholder().MatchString(p):
		r.Kind = Placeholder
	case strings.Contains(p, "*"):
		r.Kind = Pattern
	case strings.HasSuffix(p, "/"):
		r.Kind = Folder
	case strings.ContainsAny(p, "<>"):
		return false
	}
	r.Path = strings.TrimSuffix(p, "/")
	sample := expand(r.Path)[0]
	if strings.Contains(p, "/") {
		r.Doubtful = r.doubtWithFolder(sample, inCode)
		return r.Path != "" && (inCode || !r.Doubtful || hasExtension(sample) || r.Kind == Folder ||
			strings.Count(p, "/") > 1 || len(r.Lines) > 0)
	}
	r.Doubtful = r.doubtWithoutFolder(sample, inCode)
	hasLines := len(r.Lines) > 0 && strings.Contains(p, ".")
	isDotFile := strings.HasPrefix(p, ".") && (inCode || len(p) >= len(".npmrc"))
	return hasExtension(sample) || fileNames[p] || hasLines || isDotFile
}

func (r *Reference) doubtWithFolder(p string, inCode bool) bool {
	first, rest, _ := strings.Cut(strings.TrimPrefix(p, "/"), "/")
	switch {
	case first == "~" || (first == ".." && inCode && strings.Count(p, "../") > 1):
		return false
	case host().MatchString(p) || (isProduct(path.Base(p)) && !inCode) || (strings.HasPrefix(first, "@") && first != "@"):
		return true
	case strings.HasPrefix(p, "/"):
		// Otherwise it is a route, or a slash command.
		return !systemFolders[first] || rest == ""
	case strings.Contains(first, " ") || (hasExtension(first) && first[0] != '.'):
		return len(r.Lines) == 0
	case r.Kind == Folder:
		return !inCode
	}
	return !hasExtension(p) && !fileNames[path.Base(p)] && (len(r.Lines) == 0 || extensionOf(p) == "")
}

func (r *Reference) doubtWithoutFolder(p string, inCode bool) bool {
	extension := extensionOf(p)
	stem := strings.TrimSuffix(p, path.Ext(p))
	switch {
	case fileNames[p]:
		return !inCode && len(r.Lines) == 0
	case !hasExtension(p) || r.Kind != File:
		return true
	case stem == "file" || stem == "filename" || stem == "":
		return true
	case len(r.Lines) > 0:
		return false
	case stem == "" || (strings.ContainsAny(stem[:1], "._@") && !strings.HasPrefix(stem, "__")) || strings.Contains(p, " "):
		return true
	case extension == "js" && !inCode && unicode.IsUpper(rune(stem[0])), isProduct(p):
		return true
	case !inCode && strings.ContainsFunc(p, func(r rune) bool { return unicode.Is(unicode.Han, r) }):
		return true
	}
	owner, _, _ := strings.Cut(stem, ".")
	if extension == "json" && (strings.HasSuffix(stem, "Response") || strings.HasSuffix(stem, "Request")) {
		return true // a method
	}
	isField := receivers[owner] && answerKinds[extension]
	isLetter := len(extension) == 1 && (len(stem) == 1 || !inCode || owner == "this" || owner == "self")
	return path.Ext(p) != "."+extension || memberNames[extension] || isField || isLetter
}

func isProduct(name string) bool {
	stem, extension, _ := strings.Cut(strings.ToLower(name), ".")
	return products[stem] && (extension == "js" || extension == "cpp")
}

// expand spells out ui/{list,form}.tsx.
func expand(p string) []string {
	paths := []string{p}
	for i := 0; i < len(paths) && len(paths) < maxExpansions; {
		m := braces().FindStringSubmatchIndex(paths[i])
		if m == nil {
			i++
			continue
		}
		var choices []string
		for choice := range strings.SplitSeq(paths[i][m[2]:m[3]], ",") {
			choices = append(choices, paths[i][:m[0]]+choice+paths[i][m[1]:])
		}
		// Inner braces are spelt out first, which repeats the outer choices.
		choices = slices.DeleteFunc(choices, func(choice string) bool { return slices.Contains(paths, choice) })
		paths = slices.Replace(paths, i, i+1, choices...)
	}
	return paths
}

// Glob is the path of a Pattern or a Placeholder in doublestar's syntax.
func (r Reference) Glob() string {
	p := placeholder().ReplaceAllString(r.Path, "*")
	return strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(p)
}

var (
	symbolSpelling = text.NewPattern(`^(?:(?:pub|export|default|async|static|public|private|func|fn|def|function|class|type|struct|enum|trait|interface|const|let|var|impl)\s+)*` +
		`(?:\(\w+ \*?\w+\) )?[<&*@]?(?:\(?\*?([\pL_$][\pL\d_$]*)\)?(?:\.|::|#|->))*([\pL_$][\pL\d_$]*)(?:[!?]?\(.*|<.*>.*|\s*/?>|\s*\{.*|\s*=[^=].*|\[.*\])?$`)
	commitSubject = text.NewPattern(`^(?:feat|fix|chore|docs|test|refactor|perf|style|build|ci)\(.*\)!?: `)
	keywords      = text.Set(`true false nil null none None True False undefined self this string int bool error any void if else
		for return async await default main master const let var func type struct class import`)
)

// readSymbol reads text, which stands at offset start, as a name with or without its signature.
func readSymbol(text string, start int) (Symbol, bool) {
	if len(text) > maxPath || commitSubject().MatchString(text) {
		return Symbol{}, false
	}
	m := symbolSpelling().FindStringSubmatchIndex(strings.ReplaceAll(text, "\n", " "))
	if m == nil || keywords[text] || strings.Trim(text, "$0123456789") == "" {
		return Symbol{}, false
	}
	symbol := Symbol{Name: text[m[4]:m[5]], Start: start + m[4]}
	if m[2] >= 0 {
		symbol.Owner = text[m[2]:m[3]]
	}
	return symbol, true
}
