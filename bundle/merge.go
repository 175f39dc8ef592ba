package bundle

import (
	"slices"
	"strconv"
)

// entry is a skill, a tool or a rule.
type entry[T any] interface {
	Skill | Tool | Rule
	key() string
	// after is the entry once a change from was to now, made elsewhere, is laid over it.
	after(was, now T) T
}

func (i Item) key() string { return i.Name }
func (r Rule) key() string { return string(r.List) + " " + r.Text }

// pick is the three-way choice: a value that changed elsewhere wins.
func pick[V comparable](mine, was, now V) V {
	if was == now {
		return mine
	}
	return now
}

func (i Item) after(was, now Item) Item {
	return Item{
		Name:      i.Name,
		SourceURL: pick(i.SourceURL, was.SourceURL, now.SourceURL),
		Install:   pick(i.Install, was.Install, now.Install),
		Auth:      pick(i.Auth, was.Auth, now.Auth),
		Rationale: pick(i.Rationale, was.Rationale, now.Rationale),
		Enabled:   pick(i.Enabled, was.Enabled, now.Enabled),
	}
}

func (s Skill) after(was, now Skill) Skill {
	s.Item, s.Origin = s.Item.after(was.Item, now.Item), pick(s.Origin, was.Origin, now.Origin)
	return s
}

func (t Tool) after(was, now Tool) Tool {
	t.Item = t.Item.after(was.Item, now.Item)
	t.Kind, t.URL = pick(t.Kind, was.Kind, now.Kind), pick(t.URL, was.URL, now.URL)
	if !slices.Equal(was.Command, now.Command) {
		t.Command = now.Command
	}
	return t
}

func (r Rule) after(was, now Rule) Rule {
	r.Enabled, r.Why = pick(r.Enabled, was.Enabled, now.Enabled), pick(r.Why, was.Why, now.Why)
	return r
}

// rebase lays the change from was to now over the user's own version. It serves
// a bundle.json that was edited by hand, and the needs of a plan that was revised.
func (b Bundle) rebase(was, now Bundle) Bundle {
	for _, t := range allTexts {
		*t.In(&b) = pick(*t.In(&b), *t.In(&was), *t.In(&now))
	}
	b.Skills = rebaseList(b.Skills, was.Skills, now.Skills)
	b.Tools = rebaseList(b.Tools, was.Tools, now.Tools)
	b.Rules = rebaseList(b.Rules, was.Rules, now.Rules)
	if !same(Bundle{Unapplied: was.Unapplied}, Bundle{Unapplied: now.Unapplied}) {
		b.Unapplied = now.Unapplied
	}
	return b
}

func rebaseList[T entry[T]](mine, was, now []T) []T {
	before := byKey(was)
	current := byKey(now)
	own := byKey(mine)
	var out []T
	for i, key := range keys(mine) {
		old, existed := before[key]
		changed, exists := current[key]
		switch {
		case exists:
			out = append(out, mine[i].after(old, changed))
		case !existed:
			out = append(out, mine[i])
		}
	}
	for i, key := range keys(now) {
		_, existed := before[key]
		if _, have := own[key]; !have && !existed {
			out = append(out, now[i])
		}
	}
	return out
}

// keys tells entries of one name apart by their order.
func keys[T entry[T]](entries []T) []string {
	seen := map[string]int{}
	out := make([]string, len(entries))
	for i, e := range entries {
		out[i] = strconv.Itoa(seen[e.key()]) + " " + e.key()
		seen[e.key()]++
	}
	return out
}

func byKey[T entry[T]](entries []T) map[string]T {
	out := make(map[string]T, len(entries))
	for i, key := range keys(entries) {
		out[key] = entries[i]
	}
	return out
}

// Offer adds the skills, tools and rules of other that b lacks, and counts them.
// They arrive switched off, so the grant stays as it is.
func (b *Bundle) Offer(other Bundle) int {
	before := len(b.Skills) + len(b.Tools) + len(b.Rules)
	other = other.Clone()
	for i := range other.Skills {
		other.Skills[i].Enabled = false
	}
	for i := range other.Tools {
		other.Tools[i].Enabled = false
	}
	for i := range other.Rules {
		other.Rules[i].Enabled = false
	}
	b.Skills = addMissing(b.Skills, other.Skills, Skill.identity)
	b.Tools = addMissing(b.Tools, other.Tools, Tool.identity)
	b.Rules = addMissing(b.Rules, other.Rules, func(r Rule) string { return r.Text })
	return len(b.Skills) + len(b.Tools) + len(b.Rules) - before
}

// identity keeps a server that was found on the web from hiding the user's own of that name.
func (i Item) identity() string { return i.Name + " " + i.SourceURL }

func addMissing[T any](entries, more []T, key func(T) string) []T {
	have := map[string]bool{}
	for _, e := range entries {
		have[key(e)] = true
	}
	for _, e := range more {
		if !have[key(e)] {
			have[key(e)] = true
			entries = append(entries, e)
		}
	}
	return entries
}
