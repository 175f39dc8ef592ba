package bundle

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"

	"ultraplan/agent"
	"ultraplan/agent/permit"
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
	case name == agent.HostServer:
		return "its name is reserved for this program's own tools"
	case len(t.Command) > 0 && t.Command[0] != "":
		return ""
	case t.URL == "":
		return "it has no command or URL"
	}
	if address, err := url.Parse(t.URL); err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return "its URL is not an http or https address"
	}
	return ""
}

// Grant is what the bundle gives an agent, less the Judge. The warnings, which are
// unsafe to print, name what is switched on but cannot be given.
func (r *Review) Grant() (grant agent.Grant, warnings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.grant()
}

func (r *Review) grant() (grant agent.Grant, warnings []string) {
	warn := func(format, name, why string) { warnings = append(warnings, fmt.Sprintf(format, name, why)) }
	allow := func(rule string) {
		if !slices.Contains(grant.Rules.Allow, rule) {
			grant.Rules.Allow = append(grant.Rules.Allow, rule)
		}
	}
	var applied Bundle
	for _, rule := range r.Draft.Rules {
		// A ban holds although it lacks its closing bracket.
		if _, err := permit.ParseRule(rule.Text + ")"); err == nil && rule.List != Allow && !strings.HasSuffix(rule.Text, ")") {
			rule.Text += ")"
		}
		if _, err := permit.ParseRule(rule.Text); err == nil {
			applied.Rules = append(applied.Rules, rule)
		} else if rule.Enabled {
			warn("the rule %q is left out: %s", rule.Text, err.Error())
		}
	}
	grant.Rules = applied.enabledRules()
	for _, tool := range r.Draft.Tools {
		if !tool.Enabled || tool.Kind != MCP {
			continue
		}
		server, why := tool.server(), tool.unusable()
		if slices.ContainsFunc(grant.Servers, func(s agent.Server) bool { return s.Name == server.Name }) {
			why = "an earlier server has the same name"
		}
		if why != "" {
			warn("the MCP server %q is skipped: %s", tool.Name, why)
			continue
		}
		grant.Servers = append(grant.Servers, server)
		allow("mcp__" + server.Name + "__*")
	}
	for _, skill := range r.Draft.Skills {
		if !skill.Enabled || slices.ContainsFunc(grant.Skills, func(s agent.Skill) bool { return s.Name == skill.Name }) {
			continue
		}
		if files := r.skillFiles(skill); files.Dir == "" {
			warn("the skill %q is only named to the agent, by its URL: %s", skill.Name, files.Problem)
		} else {
			grant.Skills = append(grant.Skills, agent.Skill{Name: skill.Name, Dir: files.Dir})
			allow("Skill(" + skill.Name + ")")
		}
	}
	return grant, warnings
}

func (t Tool) server() agent.Server {
	if len(t.Command) > 0 && t.Command[0] != "" {
		return agent.Server{Name: t.ServerName(), Command: t.Command}
	}
	return agent.Server{Name: t.ServerName(), URL: t.URL}
}
