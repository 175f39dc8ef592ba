package bundle

import "slices"

// Entry is one row of any section. Its strings are unsafe to print.
type Entry struct {
	Ref
	Name    string // or the rule
	Kind    string // the origin, the kind or the list
	Note    string // why it is there
	Enabled bool
}

// Entries are the rows of a section.
func (b Bundle) Entries(section Section) (entries []Entry) {
	for i := 0; ; i++ {
		entry, ok := b.Entry(Ref{section, i})
		if !ok {
			return entries
		}
		entries = append(entries, entry)
	}
}

// Entry is one row, if there is one at that place.
func (b Bundle) Entry(at Ref) (Entry, bool) {
	i := at.Index
	switch {
	case at.Section == Skills && i < len(b.Skills):
		s := b.Skills[i]
		return Entry{at, s.Name, s.Origin, s.Rationale, s.Enabled}, true
	case at.Section == Tools && i < len(b.Tools):
		t := b.Tools[i]
		return Entry{at, t.Name, t.Kind, t.Rationale, t.Enabled}, true
	case at.Section == Rules && i < len(b.Rules):
		r := b.Rules[i]
		return Entry{at, r.Text, string(r.List), r.Why, r.Enabled}, true
	case at.Section == Texts && i < len(allTexts):
		return Entry{Ref: at, Name: Text(i).String(), Enabled: true}, true
	case at.Section == Unapplied && i < len(b.Unapplied):
		return Entry{Ref: at, Name: b.Unapplied[i].Key, Enabled: true}, true
	case at.Section == Sandboxing:
		return b.Sandbox.entry(at)
	}
	return Entry{}, false
}

// Switch turns a skill, a tool, a rule or a row of the sandbox on or off.
func (b *Bundle) Switch(at Ref, on bool) {
	switch at.Section {
	case Skills:
		b.Skills[at.Index].Enabled = on
	case Tools:
		b.Tools[at.Index].Enabled = on
	case Rules:
		b.Rules[at.Index].Enabled = on
	case Sandboxing:
		b.Sandbox.set(at.Index, on)
	}
}

// Delete removes a skill, a tool, a rule or an unapplied key.
func (b *Bundle) Delete(at Ref) {
	switch i := at.Index; at.Section {
	case Skills:
		b.Skills = slices.Delete(b.Skills, i, i+1)
	case Tools:
		b.Tools = slices.Delete(b.Tools, i, i+1)
	case Rules:
		b.Rules = slices.Delete(b.Rules, i, i+1)
	case Unapplied:
		b.Unapplied = slices.Delete(b.Unapplied, i, i+1)
	}
}
