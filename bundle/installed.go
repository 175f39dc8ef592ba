package bundle

import (
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// withheld stands in a command for a secret, since a bundle may be committed or shared.
const withheld = "SECRET_WITHHELD"

// maxSettings is generous because an agent may keep history in its settings file.
const maxSettings = 64 << 20

// Mask knows the values of the user's secret variables.
type Mask struct {
	Hide func(string) string // puts Mark in the place of each
	Mark string
}

// Installed lists the skills and MCP servers in the places, which are the user's own and those
// of the repository at root, all switched off. They are an offer, so a file that cannot be
// read only makes it shorter.
func Installed(root string, places grant.Extensions, mask Mask) Bundle {
	var b Bundle
	project := disk.At(root)
	for _, dir := range places.ProjectSkills {
		b.Offer(Bundle{Skills: installedSkills(project.Sub(dir), false, mask)})
	}
	for _, name := range places.ProjectServers {
		if file, err := project.ReadText(name, maxSettings); err == nil {
			b.Offer(Bundle{Tools: installedServers(project.Path(name), file.Text, root, mask)})
		}
	}
	for _, dir := range places.UserSkills {
		b.Offer(Bundle{Skills: installedSkills(disk.At(dir), true, mask)})
	}
	for _, path := range places.UserServers {
		if file, err := text.ReadFile(path, maxSettings); err == nil {
			b.Offer(Bundle{Tools: installedServers(path, file.Text, root, mask)})
		}
	}
	return b
}

// installedSkills follows a link to a skill only in the user's own folders, never in a repository's.
func installedSkills(parent disk.Folder, followLinks bool, mask Mask) (skills []Skill) {
	entries, _ := parent.List()
	for _, entry := range entries {
		folder := parent.Sub(entry.Name())
		if followLinks {
			folder = disk.At(folder.Path(""))
		}
		file, err := folder.ReadText(skillFile, maxSize)
		if err != nil {
			continue
		}
		dir, err := filepath.EvalSymlinks(folder.Path(""))
		if err != nil {
			continue
		}
		skills = append(skills, Skill{Origin: "local", Dir: dir, Item: Item{
			Name: entry.Name(), SourceURL: fileURL(folder.Path("")),
			Rationale: strings.TrimSpace("You already have this skill. " + mask.Hide(frontMatter(file.Text)["description"])),
		}})
	}
	return skills
}

// settings is as much as matters of the files that name servers.
type settings struct {
	Servers  map[string]json.RawMessage `json:"mcpServers"`
	MCP      map[string]json.RawMessage `json:"mcp"`
	Projects map[string]settings        `json:"projects"`
}

type serverSetting struct {
	Command     json.RawMessage // a program, or a list of it and its arguments
	Args        []string
	URL         string
	Env         map[string]json.RawMessage
	Environment map[string]json.RawMessage
	Headers     map[string]json.RawMessage
}

func installedServers(path, content, root string, mask Mask) (tools []Tool) {
	var all settings
	standard, err := hujson.Standardize([]byte(content)) // some of these files may hold comments
	if err != nil || json.Unmarshal(standard, &all) != nil {
		return nil
	}
	var nested map[string]json.RawMessage
	_ = json.Unmarshal(all.MCP["servers"], &nested) // only opencode 2 has them there
	for _, servers := range []map[string]json.RawMessage{all.Projects[root].Servers, all.Servers, all.MCP, nested} {
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			var setting serverSetting
			if name == "" || json.Unmarshal(servers[name], &setting) != nil {
				continue
			}
			tool := Tool{Kind: MCP, Command: setting.command(mask), URL: mask.withhold(setting.URL), Item: Item{
				Name: name, SourceURL: fileURL(path), Auth: setting.auth(),
				Rationale: "You already have this server, in " + filepath.Base(path) + ".",
			}}
			if len(tool.Command) > 0 || tool.URL != "" {
				tools = append(tools, tool)
			}
		}
	}
	return tools
}

func (s serverSetting) command(mask Mask) (words []string) {
	var program string
	if json.Unmarshal(s.Command, &program) == nil {
		words = append([]string{program}, s.Args...)
	} else if json.Unmarshal(s.Command, &words) != nil {
		return nil
	}
	for i := len(words) - 1; i > 0; i-- {
		if secretFlag().MatchString(words[i-1]) {
			words[i] = withheld
		}
		words[i] = mask.withhold(words[i])
	}
	return words
}

// auth names what the settings give the server. The values are never copied.
func (s serverSetting) auth() string {
	var needs []string
	if names := slices.Concat(slices.Sorted(maps.Keys(s.Env)), slices.Sorted(maps.Keys(s.Environment))); len(names) > 0 {
		needs = append(needs, "The variables "+strings.Join(names, ", ")+": export them, and name each with --pass-env.")
	}
	if len(s.Headers) > 0 {
		needs = append(needs, "The headers "+strings.Join(slices.Sorted(maps.Keys(s.Headers)), ", ")+", which a bundle cannot carry.")
	}
	return strings.Join(needs, " ")
}

const secretWord = `(?:key|token|secret|password|passwd|authorization|credentials?)`

var (
	secretFlag  = text.NewPattern(`(?i)^--?[\w-]*` + secretWord + `$`)
	secretValue = text.NewPattern(`(?i)(` + secretWord + `"?\s*[=:]\s*"?)[^&"]+|(://[^/:@\s]*:)[^/@\s]+(@)|\b(?:sk|ghp|gho|github_pat|glpat|xox[a-z])[-_][\w-]{16,}`)
)

// withhold takes out what looks like a secret, and the values of the user's secret variables.
func (m Mask) withhold(s string) string {
	s = secretValue().ReplaceAllString(s, "${1}${2}"+withheld+"${3}")
	return strings.ReplaceAll(m.Hide(s), m.Mark, withheld)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}
