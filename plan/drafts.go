package plan

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

// drafts is what the plan's code proposes. Nothing in it is checked, but it
// shows which of the files and names that are cited elsewhere may be made.
type drafts struct {
	names map[string]bool
	// making holds the commands that make files, and the lines of a drawn tree that are marked as new.
	making string
	// generating holds the commands that make files for a name. scaffolds is set if one makes a whole project.
	generating string
	scaffolds  bool
}

var (
	declared  = text.NewPattern(`\b(?:function|func|fn|fun|def|class|struct|enum|trait|interface|type|const|let|var)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\d_$]*)`)
	makesFile = text.NewPattern(`(?:^|&& )\s*(?:touch|cp|mv|git mv|cat\s*>)\s|^[\s│├└─|+\\-]*\S+\.\w+\s.*(?:\b(?i:new|create)\b|新增|新建|新規|신규)`)
	generator = text.NewPattern(`^\S+ (?:\S+ )?(?:generate|g|make:\w+) |shadcn\S* add`)
	scaffold  = text.NewPattern(`\bcreate-\w|^\S+ (?:\S+ )?(?:init|new|create)(?:\s|$)`)
	lockFile  = text.NewPattern(`(?:\bgo\.sum|[.-]lock(?:\.json|\.yaml)?)$`)
	squashed  = strings.NewReplacer("_", "", "-", "")
)

func (d *drafts) read(b *block) {
	var lines []string
	for _, span := range b.code {
		lines = append(lines, b.text[span.start-b.start:span.end-b.start])
	}
	if b.kind == fence {
		lines = strings.Split(b.text, "\n")
	}
	for _, line := range lines {
		if m := declared().FindStringSubmatch(line); m != nil && b.kind == fence {
			d.names[m[1]] = true
		}
		if strings.ContainsAny(line, "./") && makesFile().MatchString(line) {
			d.making += line + "\n"
		}
		if isCommand(line) && generator().MatchString(line) {
			d.generating += squashed.Replace(strings.ToLower(line)) + "\n"
		}
		d.scaffolds = d.scaffolds || (isCommand(line) && scaffold().MatchString(line))
	}
}

// Drafts reports whether a command makes a file of that name or a folder above it, or a drawing marks it as new.
func (d *Doc) Drafts(file string) bool {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if strings.Contains(d.drafts.making, " "+dir+"\n") {
			return true
		}
	}
	return strings.Contains(d.drafts.making, path.Base(file))
}

// MayGenerate reports whether a generator that the plan runs, or a package manager, may make a file without naming it.
func (d *Doc) MayGenerate(file string) bool {
	name, _, _ := strings.Cut(path.Base(file), ".")
	return d.drafts.scaffolds || lockFile().MatchString(file) ||
		(name != "" && strings.Contains(d.drafts.generating, squashed.Replace(strings.ToLower(name))))
}

// Declares reports whether a code block defines the name.
func (d *Doc) Declares(name string) bool { return d.drafts.names[name] }
