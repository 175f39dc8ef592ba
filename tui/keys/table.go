// Package keys is the one key table. Dispatch, the footer, the help overlay and
// the manual's list are all made from it, a file for each group of keys.
package keys

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Binding is a row of the table.
type Binding struct {
	Keys  []string // as Bubble Tea spells them; the footer shows the first
	Label string   // a word or two, for the footer and the manual
	Help  string   // a line, for the overlay
	Group string
}

type group struct {
	order    int
	title    string
	bindings []Binding
}

var table []*group

func newGroup(order int, title string) *group {
	g := &group{order: order, title: title}
	table = append(table, g)
	slices.SortStableFunc(table, func(a, b *group) int { return cmp.Compare(a.order, b.order) })
	return g
}

func (g *group) bind(label, help string, keys ...string) Binding {
	b := Binding{Keys: keys, Label: label, Help: help, Group: g.title}
	g.bindings = append(g.bindings, b)
	return b
}

// Key is the binding's first key, for a message.
func (b Binding) Key() string { return b.Keys[0] }

// Spelling lists the binding's keys for a person. A run of digits is a range.
func (b Binding) Spelling() []string {
	if n := len(b.Keys); n > 2 && b.Keys[0] == "1" {
		return []string{"1-" + b.Keys[n-1]}
	}
	return b.Keys
}

// Markdown is the whole table as the manual prints it: each key with its label.
func Markdown() string {
	var out strings.Builder
	for _, g := range table {
		var entries []string
		for _, b := range g.bindings {
			entries = append(entries, fmt.Sprintf("`%s` %s", strings.Join(b.Spelling(), "`/`"), b.Label))
		}
		fmt.Fprintf(&out, "- **%s:** %s\n", g.title, strings.Join(entries, ", "))
	}
	return out.String()
}
