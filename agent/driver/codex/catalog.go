package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

// catalogs has, for each config, Codex's own list of models with their tools for scripts taken away. Those
// reach nothing here and cost 1,900 tokens in each conversation, and only the list can switch them off.
type catalogs struct {
	mu       sync.Mutex
	byConfig map[string][]byte
}

// arguments have a command use such a list, which this writes into its home. If Codex prints no list, there are none.
func (c *catalogs) arguments(ctx context.Context, command process.Command) ([]string, error) {
	home := environ.Env(command.Env).Get("CODEX_HOME")
	config, err := os.ReadFile(filepath.Join(home, "config.toml"))
	if err != nil {
		return nil, err
	}
	list, file := c.of(ctx, string(config), command), filepath.Join(home, "models.json")
	if list == nil {
		return nil, nil
	}
	return []string{"--config", "model_catalog_json=" + file}, os.WriteFile(file, list, 0o600)
}

func (c *catalogs) of(ctx context.Context, config string, command process.Command) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if list, known := c.byConfig[config]; known {
		return list
	}
	var printed bytes.Buffer
	listing := process.Command{Argv: []string{command.Argv[0], "debug", "models"}, Dir: command.Dir, Env: command.Env}
	if _, err := process.Run(ctx, listing, &printed, io.Discard); err != nil {
		return nil
	}
	if c.byConfig == nil {
		c.byConfig = map[string][]byte{}
	}
	c.byConfig[config] = withoutScripts(printed.Bytes())
	return c.byConfig[config]
}

// withoutScripts gives nil for what is no list of models.
func withoutScripts(printed []byte) []byte {
	var list struct {
		Models []map[string]json.RawMessage `json:"models"`
	}
	if json.Unmarshal(printed, &list) != nil || len(list.Models) == 0 {
		return nil
	}
	for _, model := range list.Models {
		model["tool_mode"] = json.RawMessage(`"direct"`)
		model["experimental_supported_tools"] = json.RawMessage(`[]`)
	}
	return encode(list)
}
