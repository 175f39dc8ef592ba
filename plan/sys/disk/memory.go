package disk

import (
	"fmt"
	"slices"

	"ultraplan/plan/sys/text"
)

// Memory is what the user has chosen for good in one repository. Each fact is a file
// in their state folder, so no clone can add one, and two programs never clash.
type Memory struct{ folder Folder }

// Topic is a kind of fact.
type Topic string

// The topics. Each is the name of its folder.
const (
	Allowed      Topic = ""             // a rule
	Advised      Topic = "advised"      // a piece of advice, which they get once
	Declined     Topic = "declined"     // a rule or a set-up command, about which they are not asked again
	SetUp        Topic = "set-up"       // the command that readies a worktree
	Verification Topic = "verification" // a command of the last verification that passed
)

// Fact is one thing that is remembered.
type Fact struct {
	Topic Topic
	Text  string
}

// Memory gives that of the repository at root.
func (t Trust) Memory(root string) Memory {
	return Memory{t.folder.Sub("allowed").Sub(text.Hash(root))}
}

// Recall lists the facts of a topic, sorted. What cannot be read, or was changed by hand, is none.
func (m Memory) Recall(topic Topic) []string {
	folder := m.folder.Sub(string(topic))
	entries, _ := folder.List()
	var facts []string
	for _, entry := range entries {
		if fact, err := folder.Read(entry.Name()); err == nil && text.Hash(string(fact)) == entry.Name() {
			facts = append(facts, string(fact))
		}
	}
	slices.Sort(facts)
	return facts
}

// Facts lists those of every topic.
func (m Memory) Facts() (facts []Fact) {
	for _, topic := range []Topic{Verification, SetUp, Allowed, Declined} {
		for _, fact := range m.Recall(topic) {
			facts = append(facts, Fact{Topic: topic, Text: fact})
		}
	}
	return facts
}

// Add keeps facts from now on.
func (m Memory) Add(topic Topic, facts ...string) error {
	for _, fact := range facts {
		if err := m.folder.Sub(string(topic)).Write(text.Hash(fact), []byte(fact)); err != nil {
			return fmt.Errorf("keep that in your state folder: %w; XDG_STATE_HOME can name another", err)
		}
	}
	return nil
}

// Replace makes some facts the only ones of their topic.
func (m Memory) Replace(topic Topic, facts ...string) error {
	for _, old := range m.Recall(topic) {
		if slices.Contains(facts, old) {
			continue
		}
		if err := m.Forget(topic, old); err != nil {
			return err
		}
	}
	return m.Add(topic, facts...)
}

// Forget takes a fact back.
func (m Memory) Forget(topic Topic, fact string) error {
	return m.folder.Sub(string(topic)).Remove(text.Hash(fact))
}
