package permit

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/bundle/grant"
)

// devices can be read and written freely.
var devices = []string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}

// redirect judges a redirection as the Read or the Write that it is.
func (s *script) redirect(node *syntax.Redirect, at folders) {
	if node.N != nil && strings.HasPrefix(node.N.Value, "{") {
		s.opaque(node, "sets a variable that commands may obey")
	}
	if node.Hdoc != nil {
		s.inspect(node.Hdoc, at)
	}
	tool := "Write"
	switch node.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return
	case syntax.WordHdoc:
		s.inspect(node.Word, at)
		return
	case syntax.RdrIn, syntax.DplIn:
		tool = grant.Read
	}
	for _, target := range s.words([]*syntax.Word{node.Word}, at) {
		duplicates := node.Op == syntax.DplIn || node.Op == syntax.DplOut
		isDescriptor := target.value == "-" || strings.Trim(target.value, "0123456789") == ""
		if duplicates && target.known && isDescriptor {
			continue
		}
		files, known := locateAll(target, at)
		matters := !s.confined || s.restrictsFiles(tool)
		if !known && matters && !s.spelledOut(node) {
			s.note(doubt("the file in " + quote(s.text(node)) + " is not known until it runs"))
		}
		for _, f := range files {
			if decision := s.judgeFile(tool, f); decision.Rule != "" || !s.spelledOut(node) {
				s.note(decision)
			}
		}
	}
}

// locateAll gives the files that a word may name. A device is none.
func locateAll(w word, at folders) (files []file, known bool) {
	switch {
	case !w.known, len(w.value) > maxPath:
		return nil, false
	case slices.Contains(devices, w.value):
		return nil, true
	case path.IsAbs(w.value):
		return []file{locate(w.value)}, true
	}
	for _, dir := range at {
		files = append(files, locate(from(dir, w.value)))
	}
	return files, at != nil
}
