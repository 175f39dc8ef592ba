package execute

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/agent"
)

// maxFeed bounds the entries that are kept; a verification can print without end.
const maxFeed = 4000

// Kind says how to show an Entry.
type Kind int

// The kinds of entry.
const (
	Heading Kind = iota // a step or a verification begins
	Said                // the agent's words
	Called              // a tool call
	Diff                // a path, then the hunks of a unified diff
	Output              // a line from the verification
	Success
	Warning
	Problem
)

// Entry is a piece of the live activity, which is shown and not journalled.
type Entry struct {
	Seq  int // counts from 1, without gaps
	Kind Kind
	Text string
}

// feed is only appended to, so that snapshots can share its entries.
type feed struct {
	entries []Entry
	count   int
	saying  strings.Builder
}

func (r *Run) show(kind Kind, text string) {
	r.feed.flush()
	r.feed.add(kind, text)
}

func (f *feed) flush() {
	if said := strings.TrimSpace(f.saying.String()); said != "" {
		f.add(Said, said)
	}
	f.saying.Reset()
}

func (f *feed) add(kind Kind, text string) {
	if len(f.entries) == maxFeed {
		f.entries = slices.Clone(f.entries[maxFeed/2:])
	}
	f.count++
	f.entries = append(f.entries, Entry{f.count, kind, text})
}

// describe names a call for a person, in full.
func (r *Run) describe(call agent.Call) string {
	what := cmp.Or(call.Command, strings.TrimSpace(call.Query+" "+r.short(call.Path)), string(call.Input))
	if call.Dir != "" && call.Dir != r.job.Dir {
		what += " (in " + call.Dir + ")"
	}
	return strings.TrimSpace(call.Tool + " " + what)
}
