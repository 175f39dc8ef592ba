package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/instruct"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

var (
	// routeVariables decide where requests go, and under which login.
	routeVariables = []string{
		"ANTHROPIC_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_OAUTH_*", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy",
	}
	// ownVariables choose the login, the model, what a gateway is sent and what is
	// reported home. Other CLAUDE_ variables are withheld, since some switch hooks off.
	ownVariables = []string{
		"ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE",
		"CLAUDE_CODE_API_KEY_HELPER_*", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_*PROXY*", "CLAUDE_CODE_*GATEWAY*",
		"CLAUDE_CODE_EXTRA_*", "CLAUDE_CODE_*THINKING*", "CLAUDE_CODE_*EFFORT*", "CLAUDE_CODE_*CONTEXT*", "CLAUDE_*COMPACT*",
		"CLAUDE_CODE_*MODEL*", "CLAUDE_CODE_*OUTPUT_TOKENS", "CLAUDE_CODE_*CACHE_TTL", "CLAUDE_CODE_*STREAMING*",
		"CLAUDE_CODE_ATTRIBUTION_HEADER", "CLAUDE_CODE_CONNECT_TIMEOUT_MS", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
		"CLAUDE_SECURESTORAGE_CONFIG_DIR", "CLAUDE_*STREAM*_TIMEOUT_*", "CLAUDE_ENABLE_*_WATCHDOG", "CLAUDE_CODE_CUSTOM_OAUTH_URL",
		"CLAUDE_CODE_CUSTOM_HEADERS_*", "CLAUDE_CODE_FEDERATION_*", "CLAUDE_CODE_DISABLE_*CERT*", "CLAUDE_CODE_*MTLS*",
		"CLAUDE_CODE_GZIP_REQUEST_*", "CLAUDE_CODE_DISABLE_RESPONSE_COMPRESSION",
		"MAX_THINKING_TOKENS", "API_TIMEOUT_MS", "DISABLE_PROMPT_CACHING*", "ENABLE_PROMPT_CACHING*", "DISABLE_*COMPACT",
		"DISABLE_INTERLEAVED_THINKING", "NODE_TLS_REJECT_UNAUTHORIZED", "NODE_USE_SYSTEM_CA", "USE_BUILTIN_RIPGREP",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK",
	}
	// notClouds are the CLAUDE_CODE_USE_ switches that choose tools. Any other is taken to choose a provider.
	notClouds = []string{
		"CLAUDE_CODE_USE_*_TOOL", "CLAUDE_CODE_USE_*_SEARCH", "CLAUDE_CODE_USE_*_PLUGINS",
		"CLAUDE_CODE_USE_CCR*",
	}

	aws    = []string{"AWS_*", "CLAUDE_CODE_*AWS*"}
	google = []string{"GOOGLE_*", "GCLOUD_PROJECT", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*"}
	// cloudVariables pass when a switch with that word in its name is on.
	cloudVariables = map[string][]string{
		"BEDROCK": aws, "MANTLE": aws, "AWS": aws, "VERTEX": google, "GOOGLE": google, "FOUNDRY": {"AZURE_*"},
	}
)

// clouds are the switches of providers that are on in an environment.
func clouds(env environ.Env) []string {
	return slices.DeleteFunc(env.Only("CLAUDE_CODE_USE_*").Without(notClouds...).Names(), func(name string) bool {
		return !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env.Get(name)))
	})
}

// loginVariables are the patterns of the variables that the login in an environment needs.
func loginVariables(env environ.Env) []string {
	patterns := slices.Concat(ownVariables, clouds(env))
	for _, cloud := range clouds(env) {
		for word := range strings.SplitSeq(cloud, "_") {
			patterns = append(patterns, cloudVariables[word]...)
		}
	}
	return patterns
}

// needed are the variables that the CLI must have, secret or not.
func (u user) needed(pass []string) environ.Env {
	needed := u.env.Only(slices.Concat(loginVariables(u.env), pass)...)
	for _, helper := range u.helpers() {
		needed = needed.With(u.env.Only(slices.Concat(u.declared, u.mentionedBy(helper))...).Without(switches...)...)
	}
	return needed
}

// switches could change which tools and hooks the CLI has.
var switches = []string{"CLAUDE_*", "CLAUDECODE", "MCP_TOOL_TIMEOUT"}

var (
	expansion = text.NewPattern(`\$\{?([A-Za-z_]\w*)`)
	quotes    = strings.NewReplacer(`"`, "", "'", "")
)

// mentionedBy gives the variables that a shell command expands, or a script that it names.
func (u user) mentionedBy(command string) (names []string) {
	const maxScript = 64 << 10
	source := command
	for word := range strings.FieldsSeq(command) {
		word = disk.FromHome(disk.Tilde(quotes.Replace(word)), u.env.Home())
		if filepath.IsAbs(word) && len(instruct.Existing(word)) > 0 {
			script, _ := text.ReadFile(word, maxScript) // a program that is no script mentions nothing
			source += "\n" + script.Text
		}
	}
	for _, match := range expansion().FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	return names
}

// minimalEnv is for a session that runs no command. A helper is the user's own
// program, so it gets all that is not named like a secret.
func (u user) minimalEnv(pass []string) environ.Env {
	harmless := environ.WithoutSecrets(u.env, nil).Without(switches...)
	if len(u.helpers()) == 0 {
		harmless = harmless.Only(u.declared...)
	}
	return u.env.Minimal(slices.Concat(harmless.Names(), u.needed(pass).Names())...).DirectLoopback()
}

// workingEnv is for a session that runs commands. The CLI needs its login, so the
// names that its commands must not see are given too.
func (u user) workingEnv(pass []string) (env environ.Env, withheld []string) {
	open := environ.WithoutSecrets(u.env, pass)
	env = open.Without(switches...).With(u.needed(pass)...)
	return env.DirectLoopback(), u.env.Without(open.Names()...).Names()
}
