package disk

import (
	"fmt"
	"slices"

	"ultraplan/plan/sys/text"
)

// Allowed are the rules that the user has allowed for good in one repository. Each is a
// file in their state folder, so no clone can add one, and two programs never clash.
type Allowed struct{ folder Folder }

// Allowed gives those of the repository at root.
func (t Trust) Allowed(root string) Allowed {
	return Allowed{t.folder.Sub("allowed").Sub(text.Hash(root))}
}

// Rules lists them, sorted. What cannot be read, or was changed by hand, allows nothing.
func (a Allowed) Rules() []string {
	entries, _ := a.folder.List()
	var rules []string
	for _, entry := range entries {
		if rule, err := a.folder.Read(entry.Name()); err == nil && text.Hash(string(rule)) == entry.Name() {
			rules = append(rules, string(rule))
		}
	}
	slices.Sort(rules)
	return rules
}

// Add allows rules from now on.
func (a Allowed) Add(rules ...string) error {
	for _, rule := range rules {
		if err := a.folder.Write(text.Hash(rule), []byte(rule)); err != nil {
			return fmt.Errorf("keep the rule in your state folder: %w; XDG_STATE_HOME can name another", err)
		}
	}
	return nil
}

// Remove takes a rule back.
func (a Allowed) Remove(rule string) error { return a.folder.Remove(text.Hash(rule)) }
