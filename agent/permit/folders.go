package permit

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/sys/disk"
)

// folders are those that the shell may be in. Nil means that it could be anywhere.
type folders []string

func (f folders) or(other folders) folders {
	if f == nil || other == nil {
		return nil
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f, other))))
	if len(all) > maxFolders {
		return nil
	}
	return all
}

// outcome is where the shell may be after a command has succeeded, or failed.
type outcome struct{ ok, failed folders }

func stay(at folders) outcome { return outcome{at, at} }

func (o outcome) either() folders { return o.ok.or(o.failed) }

// move follows cd, so that later paths are judged from the right folder.
func (s *script) move(c command) outcome {
	name := c.args[0]
	namesFolder := len(c.args) == 2 && c.args[1].known && !strings.HasPrefix(c.args[1].value, "-")
	switch {
	case name.known && !slices.Contains(movers, name.value):
		return stay(c.at)
	case name.value != "cd" || !namesFolder || c.at == nil:
		return stay(nil)
	}
	// A folder that can be entered now still can when cd runs, unless something has acted.
	to, sure := folders{}, !s.acted
	for _, dir := range c.at {
		target := from(dir, c.args[1].value)
		to, sure = append(to, path.Clean(target)), sure && disk.IsFolder(target+"/.") && disk.IsFolder(path.Clean(target)+"/.")
		// The shell takes .. by name, but falls back on where links really lead.
		if physical := disk.Resolve(target); physical != disk.Resolve(path.Clean(target)) {
			to = append(to, physical)
		}
	}
	if sure {
		return stay(to.or(to))
	}
	return outcome{ok: to.or(to), failed: c.at}
}

// moves reports whether anything within a node may change the shell's folder.
func moves(node syntax.Node) bool {
	for inner := range syntax.Preorder(node) {
		if call, ok := inner.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			if name := call.Args[0].Lit(); name == "" || strings.Contains(name, `\`) || slices.Contains(movers, name) {
				return true
			}
		}
	}
	return false
}

var movers = []string{"cd", "chdir", "pushd", "popd", "eval", "source", ".", "command", "builtin"}
