package workspace

import (
	"strings"

	"ultraplan/agent/verify"
	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

var leadingVariables = text.NewPattern(`^(\w+=[\w./:,-]+ +)+`)

// WiderCommand is the project's own test command, if the plan's commands run less than it does, with the edit that adds it.
// It reads the project's build files.
func (w *Workspace) WiderCommand(markdown string) (command string, add text.Edit) {
	project, doc := w.Options().Repo.Project(), plan.Parse(markdown)
	read := func(name string) []byte {
		data, _ := project.Read(name) // one that cannot be read has no targets
		return data
	}
	own := project.TestCommand("")
	if own == "" || len(doc.Verification.Commands) == 0 || verify.Covers(read, doc.Verification.Commands, own) {
		return "", text.Edit{}
	}
	for _, command := range doc.Verification.Commands {
		if set := leadingVariables().FindString(command); set != "" && !strings.HasPrefix(own, set) {
			own = set + own // the project's tests need them as much as the plan's do
			break
		}
	}
	return own, doc.AddCommand(own)
}
