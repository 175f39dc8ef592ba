package plan

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// run is one command of the verification, with the plan's lines that it is made of.
type run struct {
	text  string
	lines []int
	under *block
}

// runs joins the lines that share a folder or variables.
type runs struct {
	all []run
	// holding is set while the last run began with a cd or an export that holds for the items after it.
	holding bool
}

// addItem takes the command of an item. One that is only a cd or an export holds for those after it under its heading.
func (rs *runs) addItem(r run) {
	prepares := onlyPrepares(r.text)
	if !rs.holding || rs.all[len(rs.all)-1].under != r.under {
		rs.all, rs.holding = append(rs.all, r), prepares || strings.HasSuffix(r.text, "&")
		return
	}
	if !prepares && strings.Contains(" "+r.text, " cd ") {
		r.text = "(" + r.text + ")"
	}
	last := &rs.all[len(rs.all)-1]
	last.text += "\n" + r.text
	last.lines = append(last.lines, r.lines...)
}

// addBlock makes a command of each statement, but keeps together those that share a folder or variables.
// A cd whose command was set aside is dropped, unless the block holds for those after it.
func (rs *runs) addBlock(b *block, statements []statement, holds bool) {
	var found []run
	held, away := false, false
	for _, s := range statements {
		own, e := hasOwnFolder(s.Stmt), effectOf(s.Stmt)
		standsAlone := !held && (!away || own) && !readsStatus(s.Stmt)
		if len(found) == 0 || standsAlone {
			found = append(found, run{under: b.under})
		}
		last := &found[len(found)-1]
		last.text = strings.TrimPrefix(last.text+"\n"+s.text, "\n")
		for line := s.line; line <= s.endLine; line++ {
			last.lines = append(last.lines, b.line+line)
		}
		held, away = held || e.sets || (e.moves && !own), away || own
	}
	for _, r := range found {
		if holds || !onlyPrepares(r.text) {
			rs.addItem(r)
		}
	}
}

// distinct has each command once. In the workbench's formats, one may be repeated after any that is no check.
func (rs *runs) distinct(own bool) (kept []run) {
	seen := map[string]bool{}
	for _, r := range rs.all {
		if own && !IsCheck(r.text) {
			clear(seen)
		}
		if !seen[r.text] && (own || !onlyPrepares(r.text)) {
			kept = append(kept, r)
		}
		seen[r.text] = true
	}
	return kept
}

// onlyPrepares reports whether a script does nothing but change its folder and its variables.
func onlyPrepares(script string) bool {
	file, err := code.ParseShell(script)
	return err == nil && !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool { return !prepares(stmt) })
}

func prepares(stmt *syntax.Stmt) bool {
	if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return prepares(chain.X) && prepares(chain.Y)
	}
	_, isCall := stmt.Cmd.(*syntax.CallExpr)
	_, declares := stmt.Cmd.(*syntax.DeclClause)
	return declares || (isCall && !stmt.Background && effectOf(stmt) != effect{})
}

// builtins are the shell's own commands, which no file holds.
var builtins = text.Set(`cd pushd popd . : source set unset exit return eval exec read trap wait kill test [ echo printf true false
	command type shopt break continue umask ulimit`)

// programsOf lists what a command calls and is not known to exist: each script, and each program of a call that is no check.
func programsOf(script string) (names []string) {
	file, err := code.ParseShell(script)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		name := call.Args[0].Lit()
		line, _ := plainCall(code.Words(script, call))
		if name != "" && !builtins[name] && (!checks.matches(line) || strings.HasSuffix(name, ".sh")) {
			names = append(names, name)
		}
	}
	return names
}

func (v *verifier) lacks(script string) bool {
	return len(v.lacking) > 0 && slices.ContainsFunc(programsOf(script), func(name string) bool { return slices.Contains(v.lacking, name) })
}

// Compiles matches a command that may build a program.
var Compiles = text.NewPattern(`\b(?:build|make|cc|gcc|install)\b`)

var enters = text.NewPattern(`\bcd "?([\w./-]+)`)

// Lacking names the programs of the verification that are neither on this machine, nor under the root, nor made by
// the plan. In the workbench's formats there are none, since such a command goes back to its author.
func (d *Doc) Lacking(root string) (lacking []string) {
	for _, command := range d.Verification.Commands {
		folders := []string{root}
		for _, m := range enters().FindAllStringSubmatch(command, -1) {
			folders = append(folders, filepath.Join(root, m[1]), filepath.Join(folders[len(folders)-1], m[1]))
		}
		for _, name := range programsOf(command) {
			// A program with no extension may be what a command builds.
			isProduct := strings.HasPrefix(name, "./") && path.Ext(name[2:]) == "" && slices.ContainsFunc(d.Verification.Commands, Compiles().MatchString)
			if !d.Own && !isProduct && !d.hasProgram(name, folders) && !slices.Contains(lacking, name) {
				lacking = append(lacking, name)
			}
		}
	}
	return lacking
}

func (d *Doc) hasProgram(name string, folders []string) bool {
	if !strings.Contains(name, "/") || path.IsAbs(name) {
		_, err := exec.LookPath(name)
		return err == nil
	}
	planned := slices.ContainsFunc(d.Changes, func(change Change) bool { return SameFile(change.Path, path.Clean(name)) })
	return planned || IsBuilt(name) || slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

// Without leaves to a person the commands that call one of the programs, and returns the document.
func (d *Doc) Without(lacking []string) *Doc {
	if len(lacking) > 0 {
		d.source.verify(d, lacking)
	}
	return d
}

var builtFolders = text.Set("node_modules dist build target out .next coverage vendor .venv venv site-packages tmp .git")

// IsBuilt reports whether a path is in a folder that a build or an install fills.
func IsBuilt(p string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(p), "/"), func(name string) bool { return builtFolders[name] })
}
