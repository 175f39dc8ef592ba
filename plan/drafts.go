package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Nothing in the plan's code is checked, but it shows which of the files and names that are cited elsewhere may be made.

var (
	declared = text.NewPattern(`\b(?:function|func|fn|fun|def|class|struct|enum|trait|interface|type|const|let|var)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\d_$]*)`)
	// makesFile matches a command that makes files, and a line of a drawn tree that is marked as new.
	makesFile = text.NewPattern(`(?:^|&& |\x60)\s*(?:(?:touch|cp|mv|git mv|cat\s*>)\s|\S+ (?:\S+ )?(?:generate|g|make:\w+) )|shadcn\S* add|^[\s│├└─|+\\-]*\S+\.\w+\s.*(?:\b(?i:new|create)\b|新增|新建|新規|신규)`)
	scaffold  = text.NewPattern(`(?m)(?:^|\x60)(?:npx|npm|pnpm|yarn|bunx?|cargo|go|uv|poetry|dotnet|rails|flutter|mix) (?:\S+ )?(?:create-\w|(?:init|new|create)\b)`)
	squashed  = strings.NewReplacer("_", "", "-", "")
)

// Drafts reports whether a name stands in a command that makes files, in a drawing that marks it as new, or
// anywhere above a line. Its case and its dashes do not count.
func (d *Doc) Drafts(name string, above int) bool {
	name = squashed.Replace(strings.ToLower(name))
	for i, line := range strings.Split(d.source.text, "\n") {
		if strings.Contains(squashed.Replace(strings.ToLower(line)), name) && (i+1 < above || makesFile().MatchString(line)) {
			return true
		}
	}
	return false
}

// Scaffolds reports whether the plan runs a command that makes a whole project.
func (d *Doc) Scaffolds() bool { return scaffold().MatchString(d.source.text) }

// Declares reports whether a code block defines the name.
func (d *Doc) Declares(name string) bool {
	return slices.ContainsFunc(d.source.blocks, func(b *block) bool {
		return b.kind == fence && strings.Contains(b.text, name) &&
			slices.ContainsFunc(declared().FindAllStringSubmatch(b.text, -1), func(m []string) bool { return m[1] == name })
	})
}
