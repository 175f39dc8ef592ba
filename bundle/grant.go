package bundle

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/text"
)

var notInServerName = text.NewPattern(`[^A-Za-z0-9-]+`)

// ServerName is the tool's name as rules spell it: mcp__NAME__tool. It never
// holds two underscores together, which would let one server pass for another.
func (t Tool) ServerName() string {
	return strings.Trim(notInServerName().ReplaceAllString(t.Name, "_"), "_-")
}

// unusable says why an MCP tool cannot be started, or "".
func (t Tool) unusable() string {
	switch name := t.ServerName(); {
	case name == "":
		return "its name has no ASCII letter or digit"
	case name == grant.HostServer:
		return "its name is reserved for this program's own tools"
	case len(t.Command) > 0 && t.Command[0] != "":
		return ""
	case t.URL == "":
		return "it has no command or URL"
	}
	if address, err := url.Parse(t.URL); err != nil || address.Host == "" || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return "its URL is not an http or https address"
	}
	return ""
}

// Grant is what the bundle gives an agent. The warnings, which are
// unsafe to print, name what is switched on but cannot be given.
func (r *Review) Grant() (given grant.Given, warnings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.grant()
}

func (r *Review) grant() (given grant.Given, warnings []string) {
	warn := func(format, name, why string) { warnings = append(warnings, fmt.Sprintf(format, name, why)) }
	allow := func(rule string) {
		if !slices.Contains(given.Rules.Allow, rule) {
			given.Rules.Allow = append(given.Rules.Allow, rule)
		}
	}
	var applied Bundle
	for _, rule := range r.Draft.Rules {
		// A ban holds although it lacks its closing bracket.
		if _, err := grant.ParseRule(rule.Text + ")"); err == nil && rule.List != Allow && !strings.HasSuffix(rule.Text, ")") {
			rule.Text += ")"
		}
		if _, err := grant.ParseRule(rule.Text); err == nil {
			applied.Rules = append(applied.Rules, rule)
		} else if rule.Enabled {
			warn("the rule %q is left out: %s", rule.Text, err.Error())
		}
	}
	given.Rules = applied.enabledRules()
	for _, tool := range r.Draft.Tools {
		if !tool.Enabled || tool.Kind != MCP {
			continue
		}
		server, why := tool.server(), tool.unusable()
		if slices.ContainsFunc(given.Servers, func(s grant.Server) bool { return s.Name == server.Name }) {
			why = "an earlier server has the same name"
		}
		if why != "" {
			warn("the MCP server %q is skipped: %s", tool.Name, why)
			continue
		}
		given.Servers = append(given.Servers, server)
		allow("mcp__" + server.Name + "__*")
	}
	for _, skill := range r.Draft.Skills {
		if !skill.Enabled || slices.ContainsFunc(given.Skills, func(s grant.Skill) bool { return s.Name == skill.Name }) {
			continue
		}
		if files := r.skillFiles(skill); files.Dir == "" {
			warn("the skill %q is only named to the agent, by its URL: %s", skill.Name, files.Problem)
		} else {
			given.Skills = append(given.Skills, grant.Skill{Name: skill.Name, Dir: files.Dir})
			allow("Skill(" + skill.Name + ")")
		}
	}
	return given, warnings
}

func (t Tool) server() grant.Server {
	if len(t.Command) > 0 && t.Command[0] != "" {
		return grant.Server{Name: t.ServerName(), Command: t.Command}
	}
	return grant.Server{Name: t.ServerName(), URL: t.URL}
}
