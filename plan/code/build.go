package code

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ultraplan/plan/sys/text"
)

// Files gives the content of a file by its path from a root, or nil if there is none.
type Files func(path string) []byte

// BuildFile is a makefile, a justfile, a Taskfile or a package.json.
type BuildFile struct {
	Path string // "" if there is none
	// Names are the targets that the file itself offers.
	Names []string
	// Partial means that it may have other targets: it includes files, or does not parse.
	Partial bool
	// Targets has the parts of each, with those of included makefiles. A variable's name begins with "$".
	Targets map[string][]Target
	// Default is the target that runs if none is named.
	Default string
	// Manager is the package manager that a package.json asks for, with its version.
	Manager string
	program string
}

// Target is a rule or a variable of a makefile, a task or a script.
type Target struct {
	File          string
	Line          int
	Text          string // all that decides what it does
	Needs, Recipe []string
	Shared        bool // its rule in a makefile has other names too
}

// BuildFileNames are the files in which a program looks for its targets, in its own order.
func BuildFileNames(program string) []string {
	switch program {
	case "make":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "just":
		return []string{"justfile", "Justfile", ".justfile"}
	case "task":
		return []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"}
	case "npm", "pnpm", "yarn", "bun":
		return []string{"package.json"}
	}
	return nil
}

// ReadBuildFile reads the file that a program would use in dir. The names in given are tried before its own.
func ReadBuildFile(files Files, dir, program string, given ...string) BuildFile {
	b := BuildFile{Targets: map[string][]Target{}}
	for _, name := range slices.Concat(given, BuildFileNames(program)) {
		data := files(path.Join(dir, name))
		if name == "" || data == nil {
			continue
		}
		b.program, b.Path = program, path.Join(dir, name)
		content, _ := text.Readable(data)
		switch program {
		case "make", "just":
			b.Partial = hasOtherTargets().MatchString(content)
			b.readMakefile(files, dir, b.Path, 0)
		case "task":
			b.readTaskfile(content)
		default:
			b.readPackage(content)
		}
		break
	}
	return b
}

// HasOwn reports whether the file offers a target with a rule that is for it alone.
func (b BuildFile) HasOwn(name string) bool {
	return slices.Contains(b.Names, name) && slices.ContainsFunc(b.Targets[name], func(t Target) bool { return !t.Shared })
}

// Script is the command of a script in a package.json, or "".
func (b BuildFile) Script(name string) string {
	if len(b.Targets[name]) == 0 {
		return ""
	}
	return b.Targets[name][0].Text
}

func (b *BuildFile) readPackage(content string) {
	var file struct {
		Scripts        map[string]string
		PackageManager string
	}
	b.Partial = json.Unmarshal([]byte(content), &file) != nil
	b.Names, b.Manager = slices.Sorted(maps.Keys(file.Scripts)), file.PackageManager
	for name, script := range file.Scripts {
		line := LineOf(content, `"scripts"`, `"`+name+`"`)
		b.Targets[name] = []Target{{File: b.Path, Line: line, Text: script, Recipe: []string{script}}}
	}
}

func (b *BuildFile) readTaskfile(content string) {
	var file struct {
		Includes, Tasks map[string]yaml.Node
		Env, Vars       yaml.Node
	}
	err := yaml.Unmarshal([]byte(content), &file)
	b.Partial = err != nil || len(file.Includes) > 0 || strings.Contains(content, "aliases:")
	b.Names, b.Default = slices.Sorted(maps.Keys(file.Tasks)), "default"
	for name, node := range file.Tasks {
		task := Target{File: b.Path, Line: node.Line}
		for _, part := range []yaml.Node{file.Env, node, file.Vars} {
			task.addSettings(part)
		}
		b.Targets[name] = []Target{task}
	}
}

// addSettings takes any value of a Taskfile for a command, since most of its keys may hold one.
func (t *Target) addSettings(node yaml.Node) {
	var tree any
	if node.IsZero() || node.Decode(&tree) != nil {
		return
	}
	for _, leaf := range Leaves("", tree) {
		name := leaf.Key[strings.LastIndexByte(leaf.Key, '.')+1:]
		switch name {
		case "desc", "summary":
			continue
		case "deps", "task":
			t.Needs = append(t.Needs, leaf.Value)
		default:
			t.Recipe = append(t.Recipe, leaf.Value)
		}
		t.Text += strings.TrimPrefix(name+": ", ": ") + text.Line(leaf.Value) + "; "
	}
}

// Leaf is one value in decoded YAML or TOML, under the keys that lead to it joined by dots.
type Leaf struct{ Key, Value string }

// Leaves lists all the values of a decoded tree that stands under key, in the order of their keys.
func Leaves(key string, tree any) (leaves []Leaf) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			leaves = append(leaves, Leaves(strings.TrimPrefix(key+"."+name, "."), tree[name])...)
		}
	case []any:
		for _, element := range tree {
			leaves = append(leaves, Leaves(key, element)...)
		}
	default:
		return []Leaf{{key, fmt.Sprint(tree)}}
	}
	return leaves
}

// LineOf is the line that is reached by finding each word in turn, for parsers that keep no lines.
func LineOf(content string, words ...string) int {
	at := 0
	for _, word := range words {
		at += max(strings.Index(content[at:], word), 0)
	}
	return 1 + strings.Count(content[:at], "\n")
}
