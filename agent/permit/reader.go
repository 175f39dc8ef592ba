package permit

import (
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/text"
)

// reader is a program that changes nothing and starts nothing, as long as it has
// no option but those listed. Such a command needs no rule inside the repository.
// git is one only where it is served: even git status runs what the repository configures.
type reader struct {
	flags  string // letters
	valued string // letters that take a value
	long   string // long options, each with its = if it takes a value
	spaced string // those of them that take the next word
	text   bool   // its operands are not files
	names  bool   // it shows what a file is called, not what it holds
}

var readers = map[string]reader{
	"cat":  {flags: "AbeEnstTuv"},
	"head": {flags: "qv0123456789", valued: "nc", long: "--lines= --bytes="},
	"tail": {flags: "qv0123456789", valued: "nc", long: "--lines= --bytes="},
	"wc":   {flags: "clmwL"},
	"nl":   {valued: "bw"},
	"cut":  {flags: "s", valued: "bcdf"},
	"sort": {flags: "bdfghMnrsuV", valued: "kt"},
	"uniq": {flags: "cdiu"},
	"cmp":  {flags: "ls"},
	"grep": {
		flags: "abcEFGhHiIlLnoPqrsvwxzZ0123456789", valued: "ABCem",
		long: "--include= --exclude= --exclude-dir= --color --color= --line-number --ignore-case --count",
	},
	"rg": {
		flags: "abcFHiIlnNoPqsSuUvwx0", valued: "ABCeEgjmMrtT",
		long: "--files --files-with-matches --files-without-match --count --count-matches --line-number --no-heading --heading " +
			"--ignore-case --smart-case --fixed-strings --word-regexp --multiline --only-matching --invert-match --hidden " +
			"--no-ignore --no-filename --with-filename --no-messages --vimgrep --color= --glob= --iglob= --type= --type-not= " +
			"--context= --max-count= --max-depth= --max-columns= --sort= --glob --iglob --type --type-not --context --max-count",
		spaced: "--glob --iglob --type --type-not --context --max-count",
	},
	"sed":  {flags: "nEr"},
	"ls":   {flags: "1aAdFGhilnprRSst", long: "--color --color= --all", names: true},
	"stat": {valued: "c", names: true},
	"cd":   {names: true},
	"tr":   {flags: "cds", text: true}, "basename": {text: true}, "dirname": {text: true}, "which": {flags: "a", text: true},
	"pwd": {flags: "LP", text: true}, "true": {text: true}, "false": {text: true}, ":": {text: true},
	"sleep": {text: true}, "exit": {text: true},
}

// operands gives the files that a command names, or false for an unlisted option.
func (r reader) operands(c command) (files []word, ok bool) {
	var late []word // after an operand, BSD tools take even an option's value for a file
	args, needsPattern := c.args[1:], slices.Contains([]string{"grep", "rg", "sed"}, c.program())
	for i := 0; i < len(args); i++ {
		switch arg := args[i].value; {
		case arg == "--":
			files, i = append(files, args[i+1:]...), len(args)
		case !args[i].isFlag():
			files = append(files, args[i])
		case strings.HasPrefix(arg, "--"):
			if !slices.Contains(strings.Fields(r.long), strings.SplitAfter(arg, "=")[0]) {
				return nil, false
			}
			needsPattern = needsPattern && arg != "--files"
			if slices.Contains(strings.Fields(r.spaced), arg) {
				i++
			}
		default:
			rest := strings.TrimLeft(arg[1:], r.flags)
			if rest != "" && !strings.Contains(r.valued, rest[:1]) {
				return nil, false
			}
			needsPattern = needsPattern && !strings.HasPrefix(rest, "e")
			if len(rest) == 1 && i+1 < len(args) {
				i++
				if len(files) > 0 {
					late = append(late, args[i])
				}
			}
		}
	}
	if c.program() == "sed" && (len(files) == 0 || !printsLines().MatchString(files[0].value)) {
		return nil, false
	}
	if needsPattern && len(files) > 0 {
		files = files[1:]
	}
	if len(files) == 0 && (c.program() == "ls" || recursive(c)) {
		files = []word{literal(".")}
	}
	return append(files, late...), true
}

var (
	shellOptions = text.NewPattern(`^([-+][eux]*o pipefail ?|[-+][eux]+ ?)+$`)
	// A format that only prints: %n sets a variable.
	plainFormat = text.NewPattern(`^([^%-]|%[s%])([^%]|%[s%])*$`)
	// A script of sed that only prints lines, by their numbers or by patterns.
	printsLines = text.NewPattern(`^ *((\d+|\$|/[^/\\\[\n]*(\\[^\n][^/\\\[\n]*)*/)(,(\+?\d+|\$|/[^/\\\[\n]*(\\[^\n][^/\\\[\n]*)*/))? *[pq] *(; *|$))+$`)
	fileTest    = text.NewPattern(`^(! )?-[defrswxL] [^ \[]+( \])?$`)
	findTests   = strings.Fields("-name -iname -path -ipath -type -maxdepth -mindepth -not -o -or -a -and -prune -print -print0 -empty -size -mtime")
)

// filesRead gives the files of a command that only reads, or false for any other.
func filesRead(c command) (files []word, ok bool) {
	program, args := c.args[0].value, c.args[1:]
	if len(c.variables) > 0 || !c.args[0].known {
		return nil, false
	}
	if program == "echo" {
		// Any other variable may hold a secret.
		return nil, !slices.ContainsFunc(args, func(w word) bool {
			return !w.known && strings.ContainsAny(strings.ReplaceAll(w.value, "$?", ""), "$`<>*?[~=")
		})
	}
	if !allKnown(args) {
		return nil, false
	}
	switch line := strings.Join(values(args), " "); program {
	case "set":
		return nil, shellOptions().MatchString(line)
	case "printf":
		return nil, len(args) > 0 && plainFormat().MatchString(args[0].value)
	case "test", "[":
		return nil, fileTest().MatchString(line)
	case "command":
		return nil, len(args) == 2 && args[0].value == "-v"
	case "find":
		return findStarts(args), !slices.ContainsFunc(args, func(w word) bool {
			return w.isFlag() && !slices.Contains(findTests, w.value)
		})
	}
	r, ok := readers[program]
	if !ok {
		return nil, false
	}
	files, ok = r.operands(c)
	switch {
	case r.text:
		return nil, ok
	case program == "cd":
		namesFolder := len(args) == 1 && len(files) == 1 && files[0].value != "-"
		return files, ok && namesFolder
	case program == "uniq": // its second file is written
		return files, ok && len(files) < 2
	}
	return files, ok
}

func findStarts(args []word) []word {
	end := slices.IndexFunc(args, word.isFlag)
	if end < 0 {
		end = len(args)
	}
	if end == 0 {
		return []word{literal(".")}
	}
	return args[:end]
}

// onlyReads judges a command that only reads as the reading of its files.
func (s *script) onlyReads(c command) (Decision, bool) {
	if isPlainGit(s.served(c)) && c.at != nil {
		return free("it is served by the git tool, which only reads"), true
	}
	words, ok := filesRead(c)
	decision := free("it only reads inside the repository")
	for _, w := range words {
		files, known := locateAll(w, c.at)
		ok = ok && known
		for _, f := range files {
			// What lies inside is left to banFiles, which knows a name from a content.
			if !s.inside(f) {
				decision = decision.and(s.judgeFile(grant.Read, f))
			}
		}
	}
	return decision, ok
}
