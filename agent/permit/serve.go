package permit

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
)

// Serve rewrites shell text so that what only reads is safe without a rule. Plain git
// becomes a call of git, which is shell text for a program that takes git's arguments and
// runs nothing that the repository configures; with "" it is left as it is. A search of
// whole folders is told to leave out the files that are named like secrets.
func (p *Policy) Serve(source, git string) string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	parsed, err := parse(source)
	if err != nil {
		return source
	}
	type change struct {
		from, to uint
		text     string
	}
	var changes []change
	for node := range syntax.Preorder(parsed) {
		call, _ := node.(*syntax.CallExpr)
		switch {
		case git != "" && isPlainGit(call) && !p.allowsAsWritten(call):
			changes = append(changes, change{call.Args[0].Pos().Offset(), call.Args[0].End().Offset(), git})
		case isFolderSearch(call):
			// Of two patterns that fit a file the later counts, so these come after all other options.
			last := len(call.Args) - 1
			if i := slices.Index(literals(call), "--"); i > 0 {
				last = i - 1
			}
			end := call.Args[last].End().Offset()
			changes = append(changes, change{end, end, secretExclusions(call.Args[0].Lit())})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(b.from, a.from) })
	for _, c := range changes {
		source = source[:c.from] + c.text + source[c.to:]
	}
	return source
}

func (p *Policy) allowsAsWritten(call *syntax.CallExpr) bool {
	c := command{node: call}
	for _, value := range literals(call) {
		c.args = append(c.args, literal(value))
	}
	_, allowed := p.first(Allow, c.allowedBy)
	return allowed
}

// literals gives a call's words without their quotes. What the shell would compute stands as $.
func literals(call *syntax.CallExpr) []string {
	var spell func(parts []syntax.WordPart) string
	spell = func(parts []syntax.WordPart) string {
		var text strings.Builder
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
			case *syntax.SglQuoted:
				text.WriteString(part.Value)
			case *syntax.DblQuoted:
				text.WriteString(spell(part.Parts))
			default:
				text.WriteString("$")
			}
		}
		return text.String()
	}
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = spell(arg.Parts)
	}
	return words
}

// The two tests below look only at a call's text, so that the judge and Serve always agree.

func isPlainGit(call *syntax.CallExpr) bool {
	return programOf(call) == "git" && repo.ServesGit(literals(call)[1:])
}

// isFolderSearch leaves out a search that names a secret file, which is asked about instead.
func isFolderSearch(call *syntax.CallExpr) bool {
	switch programOf(call) {
	case "grep":
		if !strings.ContainsAny(shortOptions(literals(call)), "rR") {
			return false
		}
	case "rg":
	default:
		return false
	}
	words := literals(call)
	// A -- that is an option's value would put the exclusions before later options.
	if i := slices.Index(words, "--"); i > 0 && slices.ContainsFunc(words[i+1:], code.IsOption) && code.IsOption(words[i-1]) {
		return false
	}
	return !slices.ContainsFunc(words, func(w string) bool { return secret.IsFile(w[strings.IndexByte(w, '=')+1:]) || secret.IsFile(w) })
}

func programOf(call *syntax.CallExpr) string {
	if call == nil || len(call.Args) == 0 || len(call.Assigns) > 0 {
		return ""
	}
	return call.Args[0].Lit()
}

func secretExclusions(program string) string {
	// The first is spare, in case the word before it is an option that lacks its value.
	var text strings.Builder
	for _, name := range append([]string{".env"}, secret.Names...) {
		if program == "rg" {
			text.WriteString(" '--iglob=!" + name + "'")
			continue
		}
		text.WriteString(" '--exclude=")
		for _, r := range name {
			if unicode.IsLetter(r) {
				text.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
			} else {
				text.WriteRune(r)
			}
		}
		text.WriteString("'")
	}
	return text.String()
}

// served gives a command's call if Serve sees it as it is: written out in the script itself, with no launcher before it.
func (s *script) served(c command) *syntax.CallExpr {
	call, _ := c.node.(*syntax.CallExpr)
	asWritten := s.depth == 0 && programOf(call) == c.args[0].value && allKnown(c.args)
	if !asWritten {
		return nil
	}
	// A -- that only an expansion gives would turn the exclusions into the names of files.
	if slices.Index(values(c.args), "--") != slices.Index(literals(call), "--") {
		return nil
	}
	return call
}
