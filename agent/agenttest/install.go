package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The pinned programs. Each is installed from npm into the user's cache, once.
var (
	claudeProgram     = current("@anthropic-ai/claude-code", "2.1.358", ".bin/claude")
	opencodeProgram   = current("opencode-ai", "1.19.5", ".bin/opencode")
	opencode2Program  = current("@opencode/cli", "2.2.5", ".bin/opencode")
	codexProgram      = current("@openai/codex", "0.177.3", ".bin/codex")
	oldestClaude      = pinned("@anthropic-ai/claude-code", "2.1.248", ".bin/claude")
	oldestOpencode    = pinned("opencode-ai", "1.17.11", ".bin/opencode")
	filesystemProgram = pinned("@modelcontextprotocol/server-filesystem", "2026.8.31", ".bin/mcp-server-filesystem")
	sandboxRuntime    = pinned("@anthropic-ai/sandbox-runtime", "0.0.84", ".bin")
	pnpmProgram       = pinned("pnpm", "10.34.11", ".bin")
	huskyProgram      = pinned("husky", "9.1.7", "husky")
	mcpClient         = pinned("@modelcontextprotocol/sdk", "1.32.3", "")
)

// offline is set where the network is out of reach, so that npm is not tried.
const offline = "ULTRAPLAN_TEST_OFFLINE"

// overrides lists other versions of the agents to test, as PACKAGE@VERSION with spaces between.
const overrides = "ULTRAPLAN_TEST_AGENTS"

// current is an agent at the version that the overrides name, or else at the one given.
func current(pkg, version, entry string) func() (string, error) {
	for wanted := range strings.FieldsSeq(os.Getenv(overrides)) {
		if other, named := strings.CutPrefix(wanted, pkg+"@"); named {
			version = other
		}
	}
	return pinned(pkg, version, entry)
}

// pinned gives the path of an entry in the node_modules that holds a package.
func pinned(pkg, version, entry string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir := filepath.Join(cache, "ultraplan-test", filepath.Base(pkg)+"-"+version)
		if err := install(pkg+"@"+version, dir); err != nil {
			return "", fmt.Errorf("installing %s@%s: %w", pkg, version, err)
		}
		return filepath.Join(dir, "node_modules", entry), nil
	})
}

// install makes dir appear whole or not at all. Test binaries run side by side.
func install(pkg, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	} else if os.Getenv(offline) != "" {
		return fmt.Errorf("it was not installed before the tests left the network: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	partial := dir + ".partial"
	os.RemoveAll(partial)
	npm := exec.Command("npm", "install", "--prefix", partial, "--no-audit", "--no-fund", pkg)
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm: %w %s", err, strings.TrimSpace(string(output)))
	}
	return os.Rename(partial, dir)
}

// need gives a program's path. Without it the test is skipped, or in CI fails.
// Under -short it is skipped too.
func need(t testing.TB, program func() (string, error)) string {
	t.Helper()
	if short() {
		t.Skip("it starts a real program")
	}
	path, err := program()
	if err != nil {
		Lacks(t, err)
	}
	return path
}

// MCPClientModules is a NODE_PATH that holds the official TypeScript MCP client.
func MCPClientModules(t testing.TB) string {
	t.Helper()
	return need(t, mcpClient)
}

// FilesystemServer is the command of a real MCP server that serves the files in dir.
func FilesystemServer(t testing.TB, dir string) []string {
	t.Helper()
	return []string{need(t, filesystemProgram), dir}
}

// SandboxRuntime is a folder for PATH that holds srt.
func SandboxRuntime(t testing.TB) string {
	t.Helper()
	return need(t, sandboxRuntime)
}

// Pnpm is a folder for PATH that holds pnpm.
func Pnpm(t testing.TB) string {
	t.Helper()
	return need(t, pnpmProgram)
}

// Husky is the folder of that package.
func Husky(t testing.TB) string {
	t.Helper()
	return need(t, huskyProgram)
}
