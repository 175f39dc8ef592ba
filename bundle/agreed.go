package bundle

import (
	"slices"
	"strings"
)

// This file tells whether a revised plan's bundle grants more than the one that was confirmed.

// agreedTo gives the grants of the bundle as it stands, if it is confirmed and its plan has since changed course. Otherwise it is nil.
func (r *Review) agreedTo(p Planned) []string {
	if !p.Replanned || !r.own || !r.Confirmed() {
		return nil
	}
	return r.grants()
}

// grants has a text for each thing that the bundle grants, and one for all that restricts it.
func (r *Review) grants() []string {
	rules := r.Draft.enabledRules()
	restrictions := strings.Join(slices.Concat(rules.Deny, []string{r.Draft.Sandbox.digest()}, rules.Ask), "\n")
	return slices.Concat(r.weighty(), rules.Allow, []string{restrictions})
}

// weighty has a text for each risk, server and skill.
func (r *Review) weighty() (items []string) {
	for _, risk := range r.risks() {
		items = append(items, risk.String())
	}
	for _, tool := range r.Draft.Tools {
		if tool.Enabled && tool.Kind == MCP {
			items = append(items, string(encode(tool)))
		}
	}
	for _, skill := range r.Draft.Skills {
		if skill.Enabled {
			items = append(items, skill.Name+r.skillFiles(skill).digest)
		}
	}
	return items
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
