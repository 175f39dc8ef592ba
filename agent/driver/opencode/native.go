package opencode

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/bundle/grant"
)

// Native implements agent.Agent. There opencode runs in the repository with its
// own tools, under the rules as far as they can be translated.
func (a *Agent) Native(ctx context.Context, spec agent.Spec, prompt string) (*exec.Cmd, func(), error) {
	account, version, err := a.identify(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	user, err := a.loadUser(spec.Access)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := a.Env.TempDir()
	if err != nil {
		return nil, nil, fmt.Errorf("making a temporary folder: %w; check TMPDIR", err)
	}
	cleanup := func() { os.RemoveAll(scratch) }
	name := newLaneName()
	spec, prompt = spec.WithArgument(prompt)
	c := nativeConfig(name, account.Model, spec, user, isV2(version))
	err = c.record(spec)
	flags := []string{"--model=" + account.Model, "--agent=" + name}
	settings := user.accepted
	if isV2(version) {
		flags = []string{"--standalone"} // its background service would not get the config
		settings = merged(user.unloaded, user.accepted)
	}
	c.Instructions = []string{filepath.Join(scratch, "instructions.md")}
	file, content := filepath.Join(scratch, "opencode.json"), c.encodeOver(settings)
	instructions := spec.System + user.projectInstructions(spec, environ.MaskIn(spec.Dir, a.Env)).Standing()
	err = cmp.Or(err, os.WriteFile(c.Instructions[0], []byte(instructions), 0o600), os.WriteFile(file, content, 0o600))
	if err != nil {
		cleanup()
		return nil, nil, err
	}
	// Of the two variables that bring a config in, the user's own keeps the one that it has.
	carrier := "OPENCODE_CONFIG=" + file
	if a.Env.Get("OPENCODE_CONFIG") != "" {
		carrier = "OPENCODE_CONFIG_CONTENT=" + string(content)
	}
	env := environ.WithoutSecrets(a.Env, spec.PassEnv).Without("OPENCODE_*").With(a.Env.Only(a.loginVariables(user, spec)...)...)
	cmd := exec.CommandContext(ctx, a.Path(), append(flags, "--prompt="+prompt)...)
	cmd.Dir = spec.Dir
	cmd.Env = env.DirectLoopback().With(carrier,
		"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1")
	return cmd, cleanup, nil
}

func nativeConfig(name, model string, spec agent.Spec, user user, forV2 bool) config {
	c := newConfig(name, nil)
	base := spec.Dir
	var codeMode *bool
	if forV2 {
		codeMode = new(false) // or a server's tools would be called from a script
		c.Policies = onlyServers(spec.Grant.Servers...)
	} else {
		base = worktree(spec.Dir)
		c.switchOff(user.servers)
	}
	c.Agents[name] = agentConfig{Mode: "primary", Model: model, Permission: translate(spec, user.env.Home(), base)}
	for _, server := range spec.Grant.Servers {
		c.Servers[server.Name] = serverConfig{Type: "remote", URL: server.URL, Enabled: true, CodeMode: codeMode}
		if len(server.Command) > 0 {
			c.Servers[server.Name] = serverConfig{Type: "local", Command: server.Command, Enabled: true, CodeMode: codeMode}
		}
	}
	for _, skill := range spec.Grant.Skills {
		c.Skills.Paths = append(c.Skills.Paths, skill.Dir)
	}
	return c
}

// Caveats implements agent.Agent. They all concern --native, since otherwise this
// program runs every tool and reads the rules itself.
func (*Agent) Caveats(rules agent.Rules) []string {
	caveats := []string{
		grant.WhenNative + "opencode runs the project's plugins, its commands see its API key, " +
			"and a bare `> file` empties a file unasked.",
	}
	for _, rule := range parse(rules.Allow) {
		if !expressible(rule) {
			caveats = append(caveats, fmt.Sprintf(grant.WhenNative+"opencode cannot express %s, and asks each time instead.", rule))
		}
	}
	for _, rule := range parse(rules.Deny) {
		if rule.Tool == "Bash" && rule.Spec != "" {
			return append(caveats,
				grant.WhenNative+"a denied command behind a wrapper such as `sh -c` meets the rule for the wrapper, or else a prompt.")
		}
	}
	return caveats
}
