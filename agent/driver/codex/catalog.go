package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

// catalogs has, for each config, Codex's own list of models with their tools for scripts taken away. Those
// reach nothing here and cost 1,900 tokens in each conversation, and only the list can switch them off.
type catalogs struct {
	mu       sync.Mutex
	byConfig map[string][]byte
}

// apply has a command's home use such a list. If Codex prints none, it keeps its own.
func (c *catalogs) apply(ctx context.Context, command process.Command) error {
	home := environ.Env(command.Env).Get("CODEX_HOME")
	configFile, listFile := filepath.Join(home, "config.toml"), filepath.Join(home, "models.json")
	written, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	list := c.of(ctx, string(written), command)
	if list == nil {
		return nil
	}
	var config table
	if err := toml.Unmarshal(written, &config); err != nil {
		return err
	}
	config["model_catalog_json"] = listFile
	if written, err = toml.Marshal(config); err != nil {
		return err
	}
	if err := os.WriteFile(listFile, list, 0o600); err != nil {
		return err
	}
	return os.WriteFile(configFile, written, 0o600)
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
