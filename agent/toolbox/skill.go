package toolbox

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"ultraplan/agent"
)

type skillArguments struct {
	Skill string `json:"skill" jsonschema:"the skill's name"`
	Args  string `json:"args,omitempty" jsonschema:"what stands for $ARGUMENTS in its text"`
}

// skillTool hands a skill over as text. Nothing in it is run, and it grants nothing.
func (b *Box) skillTool() Tool {
	description := "Load the instructions of a skill, when it fits the work at hand. The skills are:" + ListSkills("", b.spec.Grant.Skills)
	dirs := map[string]string{}
	for _, skill := range b.spec.Grant.Skills {
		dirs[skill.Name] = skill.Dir
	}
	return newTool(b, "Skill", description, func(_ context.Context, _ agent.Call, arguments skillArguments) (string, error) {
		dir, known := dirs[arguments.Skill]
		if !known {
			return "", fmt.Errorf("there is no skill %q; choose one from this tool's description", arguments.Skill)
		}
		text, err := loadText(filepath.Join(dir, "SKILL.md"))
		return "The skill's other files are in " + dir + ".\n\n" + strings.ReplaceAll(text, "$ARGUMENTS", arguments.Args), err
	})
}

// ListSkills gives each skill on a new line: its name behind a prefix, and its description.
func ListSkills(prefix string, skills []agent.Skill) (list string) {
	for _, skill := range skills {
		text, _ := loadText(filepath.Join(skill.Dir, "SKILL.md")) // a fault is reported when it is loaded
		list += "\n- " + prefix + skill.Name + ": " + summary(text)
	}
	return list
}

// summary is the description in a skill's front matter.
func summary(skill string) string {
	var front struct{ Description string }
	header, _, _ := strings.Cut(skill, "\n---")
	_ = yaml.Unmarshal([]byte(header), &front) // without one, the name has to do
	return shorten(strings.Join(strings.Fields(front.Description), " "), maxLine)
}
