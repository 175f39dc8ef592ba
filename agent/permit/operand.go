package permit

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
)

// writers are the programs that change the files they name. Copiers change only the last.
var (
	writers = []string{
		"rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "mkdir", "truncate", "chmod", "chown",
		"chgrp", "ln",
	}
	copiers = []string{"cp", "install", "rsync"}
)

// banFiles holds the files that a command names to the rules about files. It
// cannot know what else an allowed program opens.
func (s *script) banFiles(c command) {
	for _, w := range filesWritten(c) {
		s.banFile(c, "Write", w)
	}
	words, isReader := filesRead(c.running(append([]word{literal(c.program())}, c.args[1:]...)))
	r, listed := readers[c.program()]
	switch {
	case r.text, c.program() == "echo", c.program() == "printf", slices.Contains(writers, c.program()):
	case r.names, isReader && !listed:
		s.banNames(c, words)
	case isReader:
		for _, w := range words {
			s.banFile(c, grant.Read, w)
		}
	default:
		s.banMentioned(c, listed)
	}
}

// banNames is for commands that tell a file's name, which is no secret unless a rule says so.
func (s *script) banNames(c command, words []word) {
	for _, w := range words {
		files, _ := locateAll(w, c.at)
		for _, f := range files {
			if decision := s.objection(grant.Read, f); decision.Rule != "" && disk.IsFolder(f.real) {
				s.note(decision)
			}
		}
	}
}

// banMentioned takes each argument that is an existing file to be read.
func (s *script) banMentioned(c command, isReader bool) {
	args := c.args[1:]
	searches := isReader || c.program() == "rg" || c.program() == "egrep"
	if searches && recursive(c) && len(operands(args)) < 2 {
		args = append(slices.Clip(args), literal("."))
	}
	for _, w := range args {
		if !w.known && isReader {
			s.banFile(c, grant.Read, w)
		}
		_, after, _ := strings.Cut(w.value, "=")
		for _, name := range slices.Compact([]string{w.value, strings.TrimPrefix(w.value, "@"), strings.TrimPrefix(after, "@")}) {
			files, _ := locateAll(literal(name), c.at)
			if w.known && name != "" && slices.ContainsFunc(files, exists) {
				s.banFile(c, grant.Read, literal(name))
			}
		}
	}
}

func exists(f file) bool { return disk.Exists(f.real) }

func filesWritten(c command) []word {
	args := c.args[1:]
	files, letters := operands(args), shortOptions(values(args))
	switch program := c.program(); {
	case program == "dd":
		return optionValues(args, "of=")
	case program == "sed" && (strings.ContainsAny(letters, "iI") || hasWord(values(args), "--in-place")),
		program == "perl" && strings.Contains(letters, "i"):
		return slices.DeleteFunc(files, func(w word) bool {
			found, known := locateAll(w, c.at)
			return known && !slices.ContainsFunc(found, exists) // its script
		})
	case !slices.Contains(writers, program) && !slices.Contains(copiers, program):
		return nil
	}
	named := slices.Concat(optionValues(args, "--target-directory="), optionValues(args, "-t"))
	copiesOrMoves := slices.Contains(copiers, c.program()) || c.program() == "mv"
	namesTarget := strings.Contains(letters, "t") || len(named) > 0
	if len(files) < 2 || !copiesOrMoves || namesTarget {
		return append(files, named...)
	}
	// A file that is copied or moved into a folder keeps its name there.
	target, written := files[len(files)-1], []word(nil)
	found, _ := locateAll(target, c.at)
	for _, source := range files[:len(files)-1] {
		if c.program() == "mv" {
			written = append(written, source)
		}
		if slices.ContainsFunc(found, func(f file) bool { return disk.IsFolder(f.real) }) {
			written = append(written, word{value: target.value + "/" + path.Base(source.value), known: source.known})
		} else {
			written = append(written, target)
		}
	}
	return written
}

func optionValues(args []word, prefix string) []word {
	var list []word
	for _, w := range args {
		if value, ok := strings.CutPrefix(w.value, prefix); ok && value != "" {
			list = append(list, word{value: value, known: w.known})
		}
	}
	return list
}

// recursive reports whether a command works on all that is under a folder that it names.
func recursive(c command) bool {
	args := values(c.args[1:])
	switch c.program() {
	case "mv", "rsync", "rg", "tar", "zip":
		return true
	case "grep", "egrep", "rm", "cp", "chmod", "chown", "chgrp", "diff":
		archives := c.program() == "cp" && hasWord(args, "-a")
		return strings.ContainsAny(shortOptions(args), "rR") || hasWord(args, "--recursive") || archives
	}
	return false
}

func (s *script) banFile(c command, tool string, w word) {
	confirmed := s.spelledOut(c.node) || slices.ContainsFunc(s.rules[Allow], func(e entry) bool {
		return e.text.Exact() && c.allowedBy(e)
	})
	files, known := locateAll(w, c.at)
	if !known && !confirmed {
		s.unknownFile(c, tool)
	}
	for _, f := range files {
		decision := s.objection(tool, f)
		writesOutside := tool != grant.Read && !s.inside(f)
		if decision.Effect == Allow && writesOutside && !s.anything {
			decision = s.judgeFile(tool, f)
		}
		if decision.Effect == Allow && recursive(c) && !confirmed {
			decision = s.objectionBelow(c, tool, f)
		}
		if decision.Effect != Allow && (decision.Rule != "" || !confirmed) {
			s.note(decision)
		}
	}
}

func (s *script) unknownFile(c command, tool string) {
	reason := "the files of " + quote(c.String()) + " are not known until it runs"
	if e, _, ok := s.restricts(func(e entry) bool { return e.bans(tool) }); ok {
		s.note(Decision{Effect: Ask, Rule: e.written, Reason: reason + ", so it could get past the rule " + e.written})
	} else if tool != grant.Read && !s.anything {
		s.note(doubt(reason))
	}
}

// objectionBelow asks if a folder holds something that the command should not reach.
func (s *script) objectionBelow(c command, tool string, top file) Decision {
	// A served search leaves out the secret files, and the sandbox hides them.
	rulesOnly := s.confined || isFolderSearch(s.served(c))
	if rulesOnly && !s.restrictsFiles(tool) {
		return free("")
	}
	only := optionValues(c.args, "--include=")
	if len(optionValues(c.args, "--exclude=")) > 0 {
		only = nil // with both, grep also searches what neither names
	}
	// A file that fits one of rg's globs or types is searched even if it is hidden.
	skipHidden := c.program() == "rg" && !strings.ContainsAny(shortOptions(values(c.args)), "u.gt") &&
		!slices.ContainsFunc([]string{"--hidden", "--glob", "--iglob", "--type"}, func(option string) bool {
			return hasWord(values(c.args), option)
		})
	for queue := []file{top}; len(queue) > 0; queue = queue[1:] {
		entries, _ := s.readDir(queue[0].real)
		if s.looks > maxLooks {
			return doubt(fmt.Sprintf("%s reaches too many files to check; name a smaller folder", quote(c.String())))
		}
		for _, entry := range entries {
			f := file{named: path.Join(queue[0].named, entry.Name()), real: path.Join(queue[0].real, entry.Name())}
			passedOver := skipHidden && strings.HasPrefix(entry.Name(), ".")
			if passedOver || (c.program() == "grep" && excluded(entry, only)) {
				continue
			}
			matters := !rulesOnly && (tool == grant.Read || s.short(f.real) == ".git")
			if decision := s.objection(tool, f); decision.Effect != Allow && (matters || decision.Rule != "") {
				return Decision{
					Effect: Ask, Rule: decision.Rule,
					Reason: quote(c.String()) + " reaches a whole folder, and " + decision.Reason,
				}
			}
			if entry.IsDir() && entry.Name() != ".git" {
				queue = append(queue, f)
			}
		}
	}
	return free("")
}

func excluded(entry fs.DirEntry, only []word) bool {
	return len(only) > 0 && !entry.IsDir() && !slices.ContainsFunc(only, func(glob word) bool {
		matched, err := path.Match(glob.value, entry.Name())
		return matched || err != nil || !glob.known
	})
}
