package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/disk"
)

// profile is a table under [permissions]: a permission profile, or in a company's
// requirements the one named filesystem.
type profile struct {
	Extends string
	// Filesystem gives a path either its access, or a table of the paths under it with theirs.
	Filesystem table
	DenyRead   []string `toml:"deny_read"`
}

// profileBans are the deny rules for every profile that any config selects. A profile
// may be defined in one file and selected or added to in another.
func profileBans(configs []configFile, access agent.Access) []string {
	bans := pathBans{Access: access}
	var names []string
	for _, config := range configs {
		names = append(names, config.Profile)
		for _, path := range config.Profiles["filesystem"].DenyRead {
			bans.add(filepath.Dir(config.path), path, "deny")
		}
	}
	for i := 0; i < len(names); i++ {
		for _, config := range configs {
			selected := config.Profiles[names[i]]
			bans.addAll(access.Root, selected.Filesystem)
			if !slices.Contains(names, selected.Extends) {
				names = append(names, selected.Extends)
			}
		}
	}
	slices.Sort(bans.rules)
	return bans.rules
}

// pathBans collects the rules for the entries of profiles.
type pathBans struct {
	agent.Access
	rules []string
}

func (b *pathBans) addAll(base string, entries table) {
	for path, value := range entries {
		switch value := value.(type) {
		case string:
			b.add(base, path, value)
		case table:
			for _, dir := range b.locate(base, path) {
				b.addAll(dir, value)
			}
		}
	}
}

// add passes over a path that holds the project: the profile opens the project again,
// and a rule has no exceptions. What lies outside the project is asked about anyway.
func (b *pathBans) add(base, path, access string) {
	for _, place := range b.locate(base, path) {
		_, holdsProject := disk.Within(place, b.Launch)
		_, inProject := disk.Within(b.Root, place)
		switch {
		case holdsProject:
		case access == "deny", access == "none":
			b.rules = append(b.rules, "Read(/"+place+")")
		case access == "read" && inProject:
			b.rules = append(b.rules, "Edit(/"+place+")")
		}
	}
}

// locate gives the absolute paths or globs that a key stands for. Codex's names for the system's folders give none.
func (b *pathBans) locate(base, path string) []string {
	switch {
	case path == ":workspace_roots", path == ":project_roots":
		return b.ProjectDirs()
	case strings.HasPrefix(path, ":"):
		return nil
	}
	return []string{disk.Locate(path, base, b.Home)}
}
