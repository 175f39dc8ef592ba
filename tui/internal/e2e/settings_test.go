package e2e

import (
	"os"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
)

func TestSettingsThatCannotBeReadStopTheStart(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	for _, user := range []agenttest.Setup{agenttest.Claude(t, api), agenttest.Opencode(t, api)} {
		p := newProject(t, map[string]string{
			"vault.txt": "private", ".claude/settings.json": "{\"permissions\": {\n\"deny\": [\"Read(vault.txt)\",]}}",
		})
		p.env = user.Env
		p.writeJob(sumPlan, agent.Rules{})
		for _, args := range [][]string{{"--quick", "Add a sum"}, executeJob("--headless", "--yes")} {
			p.shows(p.ends(1, args...).stderr, ".claude/settings.json: line 2 is not JSON", "mend the file")
		}
		p.ends(0, "--agent", "none", "Add a sum")
	}
	if len(api.Requests()) > 0 {
		t.Error("the model was called")
	}
}

func TestAConfigFileThatIsALinkToNothingStopsTheStart(t *testing.T) {
	t.Parallel()
	p, config := newProject(t, nil), t.TempDir()
	must(t, os.Mkdir(config+"/ultraplan", 0o700))
	must(t, os.Symlink(config+"/moved.toml", config+"/ultraplan/config.toml"))
	p.setenv("XDG_CONFIG_HOME=" + config)
	p.shows(p.ends(2, "--agent", "none", "Add a sum").stderr, "config.toml", "put it back")
}
