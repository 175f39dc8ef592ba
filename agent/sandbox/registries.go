package sandbox

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/text"
)

// npmPlace matches the lines of an .npmrc that say where packages come from, and hold no login.
var npmPlace = text.NewPattern(`(?m)^\s*(@[\w.-]+:)?registry\s*=[^@\n]*$`)

// addRegistries tells package managers where the user has set them to download from, but no login.
func (b *builder) addRegistries() {
	p := locate(b.spec.Env)
	npmrc, _ := os.ReadFile(b.spec.Env.Folder("NPM_CONFIG_USERCONFIG", ".npmrc")) // few have one
	if lines := npmPlace().FindAllString(string(npmrc), -1); len(lines) > 0 {
		ours := filepath.Join(b.scratch.shared(ordersFolder), "npmrc")
		b.fail(os.WriteFile(ours, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
		b.set("NPM_CONFIG_USERCONFIG", ours)
	}
	for _, file := range []string{p.config + "/pip/pip.conf", p.home + "/.pip/pip.conf", p.config + "/uv/uv.toml"} {
		if content, err := os.ReadFile(file); err == nil && !strings.Contains(string(content), "@") {
			b.show(file)
		}
	}
}

// registryQueries are the arguments that make a package manager print its registry, and the pattern that finds it there.
var registryQueries = map[string]struct {
	arguments string
	pattern   text.Pattern
}{
	"npm": {"config get registry", anyURL}, "pnpm": {"config get registry", anyURL}, "yarn": {"config get registry", anyURL},
	"go":  {"env GOPROXY", anyURL},
	"pip": {"install --help", pipIndex}, "pip3": {"install --help", pipIndex},
}

var (
	anyURL   = text.NewPattern(`(https?://[^\s,|]+)`)
	pipIndex = text.NewPattern(`--index-url <url>[^(]*\(default\s+(https?://[^\s)]+)`)
)

// Registry asks a package manager where the user has set it to download from. It asks outside every
// project, so that no repository's file can name a host or have anything run.
func Registry(ctx context.Context, env environ.Env, tree, manager string) (Address, bool) {
	query, known := registryQueries[manager]
	spec := Spec{Tree: tree, Env: env}
	if !known || findProgram(spec, manager) == "" {
		return Address{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	ask := exec.CommandContext(ctx, trustedEnv(spec).LookPath(manager), strings.Fields(query.arguments)...)
	ask.Dir = "/"
	ask.Env = trustedEnv(spec).With("COLUMNS=1000", "COREPACK_ENABLE_NETWORK=0", "npm_config_update_notifier=false")
	output, _ := ask.Output() // a failure names none
	match := query.pattern().FindSubmatch(output)
	if match == nil {
		return Address{}, false
	}
	registry, err := url.Parse(string(match[1]))
	if err != nil {
		return Address{}, false
	}
	address, err := ParseAddress(registry.Host)
	return address.Usual(), err == nil
}
