package codex

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

//go:embed lock.toml
var lockConfig []byte

// keptFor is how long a conversation can be resumed after its last use.
const keptFor = 30 * 24 * time.Hour

// conversationID is a conversation's folder, whose name starts with the digest of its tools, and its thread.
var conversationID = text.NewPattern(`^(([0-9a-f]+)-[a-z0-9]+):([0-9a-f-]{36})$`)

// stored is a conversation in the user's cache.
type stored struct {
	dir    string
	thread string // empty for a new one
}

// find gives the conversation of an ID, or else a new one. A conversation keeps its
// first tools, so one that had others is not resumed.
func (a *Agent) find(id string, tools []toolSpec) stored {
	all := filepath.Join(a.Env.Folder("XDG_CACHE_HOME", ".cache"), "ultraplan", "codex")
	digest := text.Hash(string(encode(tools)))[:8]
	if parts := conversationID().FindStringSubmatch(id); parts != nil && parts[2] == digest {
		return stored{dir: filepath.Join(all, parts[1]), thread: parts[3]}
	}
	entries, _ := os.ReadDir(all) // at first there is none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			os.RemoveAll(filepath.Join(all, entry.Name()))
		}
	}
	return stored{dir: filepath.Join(all, digest+"-"+strings.ToLower(rand.Text()))}
}

// maskRecords takes the secrets out of what Codex has stored of a conversation, which holds its service's errors as they came.
func maskRecords(dir string, mask environ.Mask) {
	files, _ := doublestar.Glob(os.DirFS(dir), "**/*.jsonl") // the pattern is sound
	for _, name := range files {
		record, _ := disk.At(dir).Read(name) // what cannot be read stays
		if masked := mask.JSON(record); !bytes.Equal(masked, record) {
			_ = disk.At(dir).Write(name, masked) // the folder is private all the same
		}
	}
}

// prepare makes a home that lasts as long as the process, and gives the command that runs in it.
func (a *Agent) prepare(spec agent.Spec, u user, conversation stored) (process.Command, error) {
	config, err := u.config(spec, a.key(u) != "")
	if err != nil {
		return process.Command{}, err
	}
	scratch, err := a.Env.TempDir()
	if err != nil {
		return process.Command{}, fmt.Errorf("making a home for Codex: %w; set TMPDIR to a folder that is writable", err)
	}
	home, work := filepath.Join(scratch, "home"), filepath.Join(scratch, "work")
	err = errors.Join(
		os.Mkdir(home, 0o700),
		os.Mkdir(work, 0o700),
		os.WriteFile(filepath.Join(home, "config.toml"), config, 0o600),
		// A refresh token works once, so the login is never copied. Codex writes a new one through the link.
		os.Symlink(filepath.Join(u.home, "auth.json"), filepath.Join(home, "auth.json")),
		os.Symlink(filepath.Join(u.home, ".env"), filepath.Join(home, ".env")),
		os.MkdirAll(conversation.dir, 0o700),
		os.Chtimes(conversation.dir, time.Time{}, time.Now()),
		os.Symlink(conversation.dir, filepath.Join(home, "sessions")),
	)
	if err != nil {
		os.RemoveAll(scratch)
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return process.Command{}, fmt.Errorf("making a home for Codex: %s; make that folder writable, or set XDG_CACHE_HOME", cause)
	}
	env := a.Env.Minimal(append(u.variables(), spec.PassEnv...)...).With("CODEX_HOME="+home, "CODEX_EXEC_SERVER_URL=none")
	return process.Command{Argv: []string{a.Path(), "app-server", "--strict-config"}, Dir: work, Env: env, Scratch: scratch}, nil
}

// key is the API key in the environment, which `codex exec` prefers to a stored login.
func (a *Agent) key(u user) string {
	if u.Provider != "" && u.Provider != "openai" {
		return ""
	}
	return a.Env.Get("CODEX_API_KEY")
}

// config is the lock with the user's settings. It records the lock.
func (u user) config(spec agent.Spec, hasKey bool) ([]byte, error) {
	var config table
	if err := toml.Unmarshal(lockConfig, &config); err != nil {
		return nil, err
	}
	if spec.Searches() {
		config["web_search"] = "live"
	}
	lock, err := toml.Marshal(config)
	if err == nil {
		err = spec.Record(recordNames[spec.Mode], lock)
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(config, u.passedOn(spec.Access))
	const compression = "enable_request_compression" // some gateways cannot take it
	if value, set := u.section("features")[compression]; set {
		features, _ := config["features"].(table)
		features[compression] = value
	}
	if hasKey {
		config["cli_auth_credentials_store"] = "ephemeral" // or the key would replace the user's login
	}
	return toml.Marshal(config)
}
