package bundle

import (
	"fmt"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Executor is the agent that will run under a bundle.
type Executor interface {
	Name() string
	// Caveats says where it holds the rules otherwise than they read.
	Caveats(rules grant.Rules) []string
}

// Summary says what a confirmation grants, as plain text that is safe to show:
// the risks, the commands that will run, the rules and the skills. Headings start
// their lines, and entries begin with "  - ". The caveats of the executing agent,
// which may be nil, come last. sandbox is the one in force.
func (r *Review) Summary(executor Executor, sandbox Sandbox) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	given, warnings := r.grant()
	var out outline
	risks := r.risks()
	fmt.Fprintf(&out, "Grants %s, %s and %s, with %s\n\n", text.Count(len(given.Rules.Allow), "allow rule"),
		text.Count(len(given.Servers), "MCP server"), text.Count(len(given.Skills), "skill"), text.Count(len(risks), "known risk"))
	out.section("Risks", "", each(risks, Risk.String))
	out.section("MCP servers that will start", "", each(given.Servers, func(s grant.Server) string {
		if s.URL != "" {
			return s.Name + ": connects to " + s.URL
		}
		return s.Name + ": " + Tool{Command: s.Command}.CommandLine()
	}))
	where, closing := "with no sandbox", closingWithout
	switch {
	case sandbox.Grants():
		out.section("In a sandbox", "", []string{SandboxGrants, SandboxConfines})
		closing = "Anything outside the sandbox needs your yes. " + serversOutside
	case sandbox.On:
		out.section("In a sandbox", "", []string{SandboxConfines})
		closing = "Any other change needs your yes. " + serversOutside
	}
	if sandbox.VerifiesInside() {
		where = "in the sandbox"
	}
	doc := plan.Parse(r.Draft.PlanMarkdown)
	out.section("Verification that will run, "+where, "none: the plan names no command to run",
		doc.Without(doc.Lacking(r.assessor.root)).Verification.Commands)
	out.section("Allowed without asking", "nothing", given.Rules.Allow)
	out.section("Always allowed in this repository", "", r.Memory().Recall(disk.Allowed))
	out.section("Sets up a new worktree, as you", "", r.Memory().Recall(disk.SetUp))
	out.section("Always asked about", "", given.Rules.Ask)
	out.section("Denied", "", given.Rules.Deny)
	out.section("Skills given to the agent", "", each(given.Skills, func(s grant.Skill) string { return s.Name + ": " + s.Dir }))
	out.section("Only mentioned to the agent", "", r.Draft.mentioned())
	out.section("Not given", "", warnings)
	if executor != nil {
		out.section("With "+executor.Name(), "", executor.Caveats(given.Rules))
	}
	out.WriteString(closing + " No skill or tool is installed for you.\n")
	return out.String()
}

const (
	closingWithout = "Any other change needs your yes, so expect prompts. An allowed command, a server and the verification can do whatever their code does."
	serversOutside = "A server runs outside the sandbox, and can do whatever its code does."
)

func (b Bundle) mentioned() (names []string) {
	for _, tool := range b.Tools {
		if tool.Enabled && tool.Kind != MCP {
			names = append(names, tool.Name+" ("+tool.Kind+")")
		}
	}
	return names
}

// Listing is the whole bundle, switched-off entries included, in the manner of Summary.
func (r *Review) Listing() string {
	b := r.Bundle()
	var out outline
	out.text(Task, b)
	if b.Sandbox != (Sandbox{}) {
		out.section("Sandbox", "", each(b.Entries(Sandboxing), func(e Entry) string { return box(e.Enabled) + " " + e.Name }))
	}
	out.section("Skills", "none", each(b.Skills, func(s Skill) string { return s.describe(s.Origin) }))
	out.section("Tools", "none", each(b.Tools, func(t Tool) string {
		return t.describe(t.Kind) + field("command", t.CommandLine()) + field("url", t.URL)
	}))
	out.section("Permissions", "none", each(b.Rules, func(r Rule) string { return fmt.Sprintf("%s %-5s %s", box(r.Enabled), r.List, r.Text) }))
	out.section("Other keys in permissions, never applied", "", each(b.Unapplied, func(s Setting) string { return s.Key + ": " + s.JSON() }))
	for _, t := range []Text{Outcome, Recommendations, Plan} {
		out.text(t, b)
	}
	return out.String()
}

func (i Item) describe(kind string) string {
	return fmt.Sprintf("%s %s (%s)", box(i.Enabled), i.Name, kind) +
		field("why", i.Rationale) + field("source", i.SourceURL) + field("install", i.Install) + field("auth", i.Auth)
}

func field(label, value string) string {
	if value == "" {
		return ""
	}
	return "\n" + label + ": " + value
}

func box(on bool) string {
	if on {
		return "[x]"
	}
	return "[ ]"
}

// outline indents all that it is given, so no entry can pass for a heading or for another entry.
type outline struct{ strings.Builder }

// section writes a list. An empty one is left out, unless it has words for that.
func (o *outline) section(title, ifEmpty string, entries []string) {
	if len(entries) == 0 && ifEmpty == "" {
		return
	}
	o.WriteString(title + "\n")
	if len(entries) == 0 {
		o.WriteString("    " + ifEmpty + "\n")
	}
	for _, entry := range entries {
		o.WriteString("  - " + strings.ReplaceAll(text.Safe(entry), "\n", "\n      ") + "\n")
	}
	o.WriteString("\n")
}

func (o *outline) text(which Text, b Bundle) {
	if content := strings.TrimSpace(text.Safe(*which.In(&b))); content != "" {
		o.WriteString(which.String() + "\n")
		for line := range strings.SplitSeq(content, "\n") {
			o.WriteString(strings.TrimRight("    "+line, " ") + "\n")
		}
		o.WriteString("\n")
	}
}

func each[T any](values []T, describe func(T) string) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = describe(value)
	}
	return lines
}
