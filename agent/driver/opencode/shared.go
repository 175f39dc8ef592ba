package opencode

import (
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"ultraplan/agent"
)

// pluginID is the one that the plugin gives itself.
const pluginID = "ultraplan"

//go:embed lane.js
var lanePlugin []byte

// sharedConfig names the file in a server's folder that all lanes of version 2 load. Version 1 gets none.
const sharedConfig = "shared.json"

// writeShared writes that file and the plugin into dir.
func writeShared(dir string, u user) error {
	plugin := filepath.Join(dir, "plugin")
	c := baseConfig()
	c.Output.Lines, c.Output.Bytes = maxOutput, maxOutput
	// Of its own plugins, one rewrites a call's arguments and one advertises tools that are denied.
	c.Plugins = []json.RawMessage{encode(plugin), encode("-opencode.tool.input.repair"), encode("-opencode.tools")}
	c.Policies = onlyServers(agent.Server{Name: agent.HostServer})
	c.Warming = new(false) // it would make requests between turns
	return errors.Join(
		os.Mkdir(plugin, 0o700),
		os.WriteFile(filepath.Join(plugin, "index.js"), lanePlugin, 0o600),
		os.WriteFile(filepath.Join(dir, sharedConfig), c.encodeOver(merged(u.unloaded, u.accepted)), 0o600),
	)
}
