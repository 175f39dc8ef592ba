package opencode

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/text"
)

// hostPrefix starts opencode's name for each tool that this program serves.
const hostPrefix = agent.HostServer + "_"

// A session's ID is its lane's name and opencode's own ID. opencode ties a
// conversation to its folder, so the lane is made again in the same place.
var sessionID = text.NewPattern(`^(up-[a-z2-7]{12}):(\w+)$`)

// newLaneName names a lane's folder and its agent.
func newLaneName() string { return "up-" + strings.ToLower(rand.Text()[:12]) }

// laneDir is in the user's cache and not in /tmp, where others could plant a
// plugin in a folder above it.
func laneDir(env environ.Env, name string) string {
	return filepath.Join(env.Folder("XDG_CACHE_HOME", ".cache"), "ultraplan", "opencode", name)
}

// makeProject makes dir an empty git repository, at whose root opencode stops
// looking for plugins and config.
func makeProject(dir string) error {
	for _, folder := range []string{"objects", "refs"} {
		if err := os.MkdirAll(filepath.Join(dir, ".git", folder), 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte("ref: refs/heads/main\n"), 0o600)
}

// builtIns are the tools of its own that opencode keeps, with their names in calls.
func builtIns(spec agent.Spec) map[string]string {
	if spec.Searches() {
		return map[string]string{"websearch": "WebSearch"}
	}
	return nil
}

// lanePermission allows the served tools, which this program judges, by their exact names.
func lanePermission(spec agent.Spec, tools []agent.Tool) table {
	permission := table{}.set(deny, "*").set(allow, "doom_loop") // or a third like call would end the turn
	for name := range builtIns(spec) {
		permission = permission.set(allow, name)
	}
	for _, tool := range tools {
		permission = permission.set(allow, hostPrefix+tool.Name)
	}
	return permission
}
