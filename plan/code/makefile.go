package code

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	makeVariable = text.NewPattern(`^(?:(?:export|override)\s+)*([.\w-]+)\s*(?:[:?+!]|::)?=\s*(.*)`)
	makeTarget   = text.NewPattern(`^@?([^\s:#=][^:#]*):+\s*([^#;]*)(?:;(.*))?`)
	makeInclude  = text.NewPattern(`^(?:-?include|import)\s+(.*)`)
	makeUse      = text.NewPattern(`\$[({]([\w-]+)[)}]|\{\{\s*\.?(\w+)\s*\}\}`)
	// offered is a rule that a person would name, and no special target, pattern or setting of just.
	offered         = text.NewPattern(`^@?\w[^:]*:(?:[^=]|$)`)
	hasOtherTargets = text.NewPattern(`(?m)^(?:-?include |import |mod |%:|\.DEFAULT:|\$[({][^=\n]*:(?:[^=]|$))`)
)

// Exported is the name of the target that needs each variable which every command sees.
const Exported = ".EXPORTED"

const maxIncludes = 4 // within each other

func (b *BuildFile) readMakefile(files Files, dir, file string, depth int) {
	var open []string // the targets whose recipe is being read
	content, _ := text.Readable(files(file))
	lines := strings.Split(content, "\n")
	for i := 0; i < len(lines); i++ {
		start, line := i, lines[i]
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = strings.TrimSuffix(line, `\`) + lines[i]
		}
		written := Target{File: file, Line: start + 1, Text: strings.Join(lines[start:i+1], "\n")}
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "" || trimmed[0] == '#':
		case trimmed[0] != line[0]:
			for _, name := range open {
				last := &b.Targets[name][len(b.Targets[name])-1]
				last.Text += "\n" + written.Text
				last.Recipe = append(last.Recipe, trimmed)
			}
		case makeVariable().MatchString(line):
			b.addVariable(line, written)
		case makeInclude().MatchString(line) && depth < maxIncludes:
			for name := range strings.FieldsSeq(makeInclude().FindStringSubmatch(line)[1]) {
				b.readMakefile(files, dir, path.Join(dir, strings.Trim(name, `"'`)), depth+1)
			}
		case makeTarget().MatchString(line):
			open = b.addRule(line, written)
		}
	}
}

func (b *BuildFile) addVariable(line string, variable Target) {
	found := makeVariable().FindStringSubmatch(line)
	name := "$" + found[1]
	variable.Recipe = found[2:]
	b.Targets[name] = append(b.Targets[name], variable)
	if strings.HasPrefix(line, "export") {
		b.Targets[Exported] = append(b.Targets[Exported], Target{Needs: []string{name}})
	}
}

func (b *BuildFile) addRule(line string, rule Target) (names []string) {
	found := makeTarget().FindStringSubmatch(line)
	names = strings.Fields(found[1])
	rule.Text, _, _ = strings.Cut(rule.Text, " #")
	rule.Needs, rule.Recipe = strings.Fields(found[2]), found[3:]
	rule.Shared = len(names) > 1 && b.program == "make" // to just, the other words are parameters
	for _, name := range names {
		b.Targets[name] = append(b.Targets[name], rule)
	}
	if b.Default == "" && line[0] != '.' && len(names) > 0 {
		b.Default = names[0]
	}
	if rule.File == b.Path && offered().MatchString(line) {
		b.Names = append(b.Names, names...)
	}
	return names
}

// Expand puts in the values of a makefile's variables, as far as they are plain.
func (b BuildFile) Expand(line string) string {
	for range 4 {
		line = makeUse().ReplaceAllStringFunc(line, func(use string) string {
			if values := b.Targets["$"+strings.Trim(use, "$(){}. ")]; len(values) > 0 {
				return strings.Trim(text.Clip(values[0].Recipe[0], 500), `"'`)
			}
			return use
		})
	}
	return strings.NewReplacer("$(MAKE)", "make", "$$", "$").Replace(line)
}

// Variables are those that a part of a makefile uses, each with a "$" before its name.
func (t Target) Variables() (names []string) {
	for _, use := range makeUse().FindAllStringSubmatch(t.Text, -1) {
		names = append(names, "$"+use[1]+use[2])
	}
	return names
}
