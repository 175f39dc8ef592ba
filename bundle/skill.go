package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

const (
	skillFile     = "SKILL.md"
	maxSkillFiles = 2000
)

// isFolderName holds for the names that can be one element of a path on any system.
func isFolderName(name string) bool {
	for i, r := range name {
		isInnerMark := i > 0 && strings.ContainsRune(" ._@+-", r)
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && !isInnerMark {
			return false
		}
	}
	return name != "" && utf8.RuneCountInString(name) <= 100
}

// SkillFiles is what would be given to the agent for a skill.
type SkillFiles struct {
	Dir   string   // absolute; empty if there is nothing to give
	Names []string // every file in Dir
	Texts []string // of the markdown files, each under its name
	// Problem says why Dir is empty.
	Problem string

	digest string   // of every file's name, mode and content
	risks  []string // what the files do beyond instructing
}

// readSkill looks in the bundle's skills folder, and then where the user keeps the skill.
func readSkill(bundle disk.Folder, skill Skill) SkillFiles {
	if !isFolderName(skill.Name) {
		return SkillFiles{Problem: "its name cannot be a folder's name, so no files are looked for"}
	}
	folder := bundle.Sub("skills").Sub(skill.Name)
	if skill.Dir != "" && !folder.Exists(skillFile) {
		if resolved, err := filepath.EvalSymlinks(skill.Dir); err != nil || resolved != skill.Dir {
			return SkillFiles{Problem: skill.Dir + " is gone, or has become a symbolic link"}
		}
		folder = disk.At(skill.Dir)
	}
	files, err := readSkillFolder(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return SkillFiles{Problem: "there is no " + path.Join("skills", skill.Name, skillFile) + " in the bundle folder"}
	case err != nil:
		return SkillFiles{Problem: err.Error()}
	}
	return files
}

func readSkillFolder(folder disk.Folder) (SkillFiles, error) {
	if _, err := folder.ReadText(skillFile, maxSize); err != nil {
		return SkillFiles{}, err
	}
	files := SkillFiles{Dir: folder.Path("")}
	var listing strings.Builder
	var size int64
	err := folder.Do(false, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return disk.Explain(folder.Path(name), err)
			}
			info, err := entry.Info()
			if err != nil {
				return disk.Explain(folder.Path(name), err)
			}
			size += info.Size()
			if size > maxSize || len(files.Names) == maxSkillFiles {
				return fmt.Errorf("%s: it is over the limit of %d MB or %d files", files.Dir, maxSize>>20, maxSkillFiles)
			}
			data, err := folder.Read(name)
			files.add(name, data)
			fmt.Fprintf(&listing, "%q %t %s\n", name, info.Mode()&0o111 != 0, text.Hash(string(data)))
			return err
		})
	})
	files.digest = text.Hash(listing.String())
	return files, err
}

func (f *SkillFiles) add(name string, data []byte) {
	f.Names = append(f.Names, name)
	if path.Ext(name) != ".md" {
		return
	}
	file, err := text.Decode(data)
	if err != nil {
		f.risks = append(f.risks, name+" cannot be checked: "+err.Error())
		return
	}
	f.Texts = append(f.Texts, name+":\n"+file.Text)
	f.risks = append(f.risks, prefixed(name, hiddenIn(file.Text))...)
	if path.Base(name) == skillFile {
		f.risks = append(f.risks, prefixed(name, skillRisks(file.Text)...)...)
	}
}

var inlineCommand = text.NewPattern("!`[^`\n]+`|(?m)^\\s*```!")

// skillRisks names the ways in which a SKILL.md can act by itself.
func skillRisks(markdown string) []string {
	var risks []string
	header := frontMatter(markdown)
	if _, ok := header["allowed-tools"]; ok {
		risks = append(risks, "has allowed-tools, by which a skill asks for permissions of its own")
	}
	if _, ok := header["hooks"]; ok {
		risks = append(risks, "has hooks, which are commands meant to run without a tool call")
	}
	if command := inlineCommand().FindString(markdown); command != "" {
		risks = append(risks, "has an inline command, meant to run when the skill loads: "+strings.TrimSpace(command))
	}
	return risks
}

var headerKey = text.NewPattern(`(?m)^["']?([\w-]+)["']?\s*:[ \t]*(.*)$`)

// frontMatter gives the top-level keys of a markdown file's header, with the
// values that are plain text. Agents forgive a header that is not quite YAML, so
// such a one is read line by line.
func frontMatter(markdown string) map[string]string {
	values := map[string]string{}
	rest, ok := strings.CutPrefix(strings.TrimLeft(markdown, " \n"), "---")
	if !ok {
		return values
	}
	header, _, _ := strings.Cut(rest, "\n---")
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(header), &nodes) != nil {
		for _, match := range headerKey().FindAllStringSubmatch(header, -1) {
			values[match[1]] = match[2]
		}
		return values
	}
	for key, node := range nodes {
		values[key] = node.Value
	}
	return values
}
