package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/fault"
	"ultraplan/agent/instruct"
	"ultraplan/agent/permit"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/sys/text"
)

// pluginName prefixes the names of the bundle's skills.
const pluginName = "bundle"

// launch is a command line in the making, with a private folder for the files that it names.
type launch struct {
	process.Command
	settings     settings
	user         user
	instructions *instruct.Reader
	box          *toolbox.Box // or nil
	mask         environ.Mask
	err          error // the first fault in writing a file
}

// prepare makes the command for a spec. With a box every call will come to this
// program, and with nil to the CLI's own prompts.
func (a *Agent) prepare(spec agent.Spec, box *toolbox.Box) (*launch, error) {
	judged := box != nil
	path := a.Path()
	if path == "" {
		return nil, program.Missing()
	}
	user, err := a.loadUser(spec.Access)
	if err != nil {
		return nil, err
	}
	spec.Access.Home = a.Env.Home()
	scratch, err := a.Env.TempDir()
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w; check TMPDIR", err)
	}
	mask := environ.MaskIn(spec.Dir, slices.Concat(a.Env, user.env))
	l := &launch{
		Command:  process.Command{Argv: []string{path}, Dir: spec.Dir, Scratch: scratch},
		settings: settingsFor(spec), user: user, instructions: user.instructions(spec, mask), box: box, mask: mask,
	}
	tools := builtIns(spec)
	if !judged {
		tools = append(tools, "Glob", "Grep")
	}
	if !judged && spec.Mode == agent.Execute {
		tools = append(tools, "Bash")
	}
	l.add("--restricted", "--permission-mode=manual", "--tools="+strings.Join(tools, ","))
	// An organisation's list of servers shuts out all others by itself, and the CLI then refuses this flag.
	if len(instruct.Existing(filepath.Join(permit.ManagedDir(), "managed-mcp.json"))) == 0 {
		l.add("--strict-mcp-config")
	}
	if spec.Model != "" {
		l.add("--model=" + spec.Model)
	}
	switch spec.Mode {
	case agent.Plan:
		l.forPlanning(spec)
		if judged && spec.AskFolder != nil { // the hook then holds each Read to what the user has opened
			l.settings.Permissions.Additional = []string{"/"}
		}
	case agent.Discover:
		l.forDiscovery(spec)
	case agent.Execute:
		l.forExecution(spec)
		// The CLI refuses a path outside its folders even if the judge allows it. But it
		// also offers those folders to MCP servers as their roots, so with any they stay narrow.
		if judged && len(spec.Grant.Servers) == 0 {
			l.settings.Permissions.Additional = []string{"/"}
		}
	}
	standing := l.instructions.Standing()
	if judged {
		// Its note of a file that has changed quotes the lines, and passes no hook that could mask them.
		// The switch also takes away its list of skills.
		l.setenv("CLAUDE_CODE_DISABLE_ATTACHMENTS=1")
		if len(spec.Grant.Skills) > 0 {
			standing += "\n\nThe Skill tool can load these skills:" + toolbox.ListSkills(pluginName+":", spec.Grant.Skills)
		}
		// The CLI's own prompt is about its interface, and would be paid for in every conversation.
		l.add("--system-prompt-file=" + l.file("instructions.md", []byte(instruct.Prompt(user.preamble(), spec)+standing)))
	} else {
		l.add("--append-system-prompt-file=" + l.file("instructions.md", []byte(spec.System+standing)))
	}
	l.setenv("DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false")
	// What is loaded is a private copy, since it also holds the user's login.
	l.add("--settings=" + l.file("settings.json", l.settings.with(user.preferences)))
	if l.err != nil {
		os.RemoveAll(scratch)
		return nil, l.err
	}
	return l, nil
}

func (l *launch) forPlanning(spec agent.Spec) {
	l.Env = l.user.minimalEnv(spec.PassEnv)
	for _, rule := range spec.Rules().Deny {
		if strings.HasPrefix(rule, "Read(") {
			l.settings.Permissions.Deny = append(l.settings.Permissions.Deny, rule)
		}
	}
	l.enterRepository(spec)
}

func (l *launch) forDiscovery(spec agent.Spec) {
	l.Env = l.user.minimalEnv(spec.PassEnv)
	l.Dir = filepath.Join(l.Scratch, "empty")
	l.check(os.Mkdir(l.Dir, 0o700))
	l.check(spec.Record(recordNames[spec.Mode], encode(l.settings)))
}

func (l *launch) forExecution(spec agent.Spec) {
	var withheld []string
	l.Env, withheld = l.user.workingEnv(spec.PassEnv)
	l.enterRepository(spec)
	l.setenv(
		"CLAUDE_ENV_FILE="+l.file("env.sh", unsetScript(withheld)),
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1", // each command starts where the judge thinks it does
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	)
	l.addServers(spec.Grant.Servers, withheld)
	l.addSkills(spec.Grant.Skills)
	l.check(spec.Record(recordNames[spec.Mode], encode(l.settings)))
}

// enterRepository lets the CLI's tools into the repository, of which it loads nothing.
func (l *launch) enterRepository(spec agent.Spec) {
	if _, err := os.Stat(spec.Dir); err != nil {
		l.check(fmt.Errorf("starting %s in %q: %w; choose a folder that exists", program.Name, spec.Dir, errors.Unwrap(err)))
	}
	for _, dir := range append([]string{spec.Dir}, spec.AddDirs...) {
		l.add("--add-dir=" + dir)
	}
	// The CLI's own `git status` could run the repository's filters.
	l.setenv("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1")
}

type serverEntry struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
}

func (l *launch) addServers(servers []agent.Server, withheld []string) {
	if len(servers) == 0 {
		return
	}
	blanks := map[string]string{}
	for _, name := range environ.Env(l.Env).Only(withheld...).Names() {
		blanks[name] = ""
	}
	entries := map[string]serverEntry{}
	for _, server := range servers {
		switch {
		case strings.HasPrefix(agent.ServerTool(server.Name, ""), hostPrefix):
			l.check(fault.Server(server.Name, "that name is taken by the program's own tools"))
		case len(server.Command) > 0 && l.box != nil:
			entries[server.Name] = l.relayed(server, blanks)
		case len(server.Command) > 0:
			entries[server.Name] = serverEntry{Type: "stdio", Command: server.Command[0], Args: server.Command[1:], Env: blanks}
		case server.UsesSSE():
			entries[server.Name] = serverEntry{Type: "sse", URL: server.URL}
		default:
			entries[server.Name] = serverEntry{Type: "http", URL: server.URL}
		}
	}
	l.add("--mcp-config=" + l.file("servers.json", encode(map[string]map[string]serverEntry{"mcpServers": entries})))
}

// reference is a variable in a server's command, with its default, in the CLI's spelling.
var reference = text.NewPattern(`\$\{(\w+)(:-[^}]*)?\}`)

// relayed has this program start a local server, since only then can its errors be masked.
func (l *launch) relayed(server agent.Server, blanks map[string]string) serverEntry {
	visible := environ.Env(l.Env).Without(slices.Collect(maps.Keys(blanks))...)
	server.Command = slices.Clone(server.Command)
	for i, word := range server.Command {
		server.Command[i] = reference().ReplaceAllStringFunc(word, func(written string) string {
			parts := reference().FindStringSubmatch(written)
			return cmp.Or(visible.Get(parts[1]), strings.TrimPrefix(parts[2], ":-"), written)
		})
	}
	command, err := l.box.Relay(server, l.Scratch)
	if err != nil {
		l.check(fault.Server(server.Name, err.Error()))
		return serverEntry{}
	}
	return serverEntry{Type: "stdio", Command: command[0], Args: command[1:]}
}

// addSkills wraps the skills in a plugin, the one way to have them for a single run.
func (l *launch) addSkills(skills []agent.Skill) {
	if len(skills) == 0 {
		return
	}
	l.file("plugin/.claude-plugin/plugin.json", encode(map[string]string{"name": pluginName}))
	plugin := filepath.Join(l.Scratch, "plugin")
	for _, skill := range skills {
		if err := l.copySkill(skill, filepath.Join(plugin, "skills", filepath.Base(skill.Name))); err != nil {
			l.check(fmt.Errorf("copying the skill %q from %s: %w; mend it or switch it off", skill.Name, skill.Dir, err))
		}
	}
	l.add("--plugin-dir="+plugin, "--add-dir="+filepath.Join(plugin, "skills"))
}

// copySkill masks the text that the CLI loads by itself. The model reads the other files through tools.
func (l *launch) copySkill(skill agent.Skill, dir string) error {
	if err := os.CopyFS(dir, os.DirFS(skill.Dir)); err != nil {
		return err
	}
	file := filepath.Join(dir, "SKILL.md")
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(l.mask.Text(string(content))), 0o600)
}

var shellName = text.NewPattern(`^[A-Za-z_]\w*$`)

// unsetScript runs before each command and after the user's start-up files, which
// may have exported the same secrets again.
func unsetScript(names []string) []byte {
	script := []byte(":\n")
	for _, name := range names {
		if shellName().MatchString(name) {
			script = fmt.Appendf(script, "unset %s\n", name)
		}
	}
	return script
}

func (l *launch) add(arguments ...string) { l.Argv = append(l.Argv, arguments...) }

func (l *launch) setenv(entries ...string) { l.Env = environ.Env(l.Env).With(entries...) }

func (l *launch) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

// file writes a private file and gives its path.
func (l *launch) file(name string, data []byte) string {
	file := filepath.Join(l.Scratch, name)
	l.check(os.MkdirAll(filepath.Dir(file), 0o700))
	l.check(os.WriteFile(file, data, 0o600))
	return file
}

// encode is for this package's own types, which cannot fail to marshal.
func encode[T any](value T) []byte {
	data, _ := json.MarshalIndent(value, "", "  ")
	return append(data, '\n')
}

// Native implements agent.Agent. The CLI holds the rules itself there, and the
// host tools are absent.
func (a *Agent) Native(ctx context.Context, spec agent.Spec, prompt string) (*exec.Cmd, func(), error) {
	spec, prompt = spec.WithArgument(prompt)
	l, err := a.prepare(spec, nil)
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, l.Argv[0], append(l.Argv[1:], "--", prompt)...)
	cmd.Dir, cmd.Env = l.Dir, l.Env
	return cmd, func() { os.RemoveAll(l.Scratch) }, nil
}
