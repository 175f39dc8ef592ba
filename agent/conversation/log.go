package conversation

import (
	"slices"
	"strings"
	"sync"
	"time"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// MaxWords is the size in bytes of the longest entry of an agent's words. More go on in the next.
const MaxWords = 4096

// Kind is what an Entry shows.
type Kind int

// The kinds of entry.
const (
	Said    Kind = iota // the agent's words
	Called              // a tool call, or something that the program does
	Ran                 // a command, with its output
	Failed              // why the call of Tool failed
	Heard               // the user's words
	Heading             // a step or a verification begins
	Diff                // a path, then the hunks of a unified diff
	Aside               // a remark on the agent
	Success
	Warning
	Problem
)

// Entry is a piece of the live activity. Its text is not safe to show.
type Entry struct {
	Serial int // counts from 1, without gaps
	Kind   Kind
	Tool   string
	Text   string
	// Open is a call or a command that has not ended, or words that may grow. Only the last entry's words can.
	Open bool

	// A command has the last of its Lines in Output. Once it has ended, Fault says how, or is "" if it passed.
	Output  []string
	Lines   int
	Redrawn string // a line that it is still drawing over, such as a progress bar
	Fault   string
	Began   time.Time
	Took    time.Duration
}

// Stopped is the Fault of a command that was no longer wanted.
const Stopped = "stopped"

// Growing reports whether the entry's words or output may still change.
func (e Entry) Growing() bool { return e.Open && e.Kind != Called }

// Call is a Called entry as one text.
func (e Entry) Call() string { return strings.TrimSpace(e.Tool + " " + e.Text) }

// LogOptions describe a Log.
type LogOptions struct {
	Limit int // on the entries that are kept
	// Subject says what a call is about, and whether it has an entry.
	Subject func(agent.Call) (subject string, shown bool)
	// OnChange is called after each change, with no lock of the log held.
	OnChange func()
}

// Log is the latest activity of one lane, which is shown and never journalled. It is safe for concurrent use.
type Log struct {
	options LogOptions

	mu        sync.Mutex // is never held during a wait
	entries   []Entry
	count     int
	calls     map[string]Entry // under way, by ID; one that is not shown has no Serial
	explained map[string]bool
}

// NewLog makes an empty log.
func NewLog(options LogOptions) *Log {
	return &Log{options: options, calls: map[string]Entry{}, explained: map[string]bool{}}
}

// Entries is a copy of the entries that are kept, the oldest first.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// Add appends an entry of the program's own.
func (l *Log) Add(kind Kind, words string) {
	l.change(func() { l.add(Entry{Kind: kind, Text: words}) })
}

// BeginCommand appends an entry for a command, and gives its serial.
func (l *Log) BeginCommand(command string) (serial int) {
	l.change(func() { serial = l.add(Entry{Kind: Ran, Text: command, Open: true, Began: time.Now()}).Serial })
	return serial
}

// maxOutputLines bounds a command's Output.
const maxOutputLines = 1000

// Print adds a line to a command's output.
func (l *Log) Print(serial int, line string) {
	l.change(func() {
		command := l.entry(serial)
		if len(command.Output) == maxOutputLines {
			command.Output = slices.Clone(command.Output[maxOutputLines/2:])
		}
		command.Output = append(command.Output, line)
		command.Lines++
		command.Redrawn = ""
	})
}

// Redraw replaces a command's unfinished line.
func (l *Log) Redraw(serial int, line string) { l.change(func() { l.entry(serial).Redrawn = line }) }

// EndCommand says how a command ended.
func (l *Log) EndCommand(serial int, fault string, took time.Duration) {
	l.change(func() {
		command := l.entry(serial)
		command.Open, command.Fault, command.Took = false, fault, took
	})
}

// Explained marks a call whose failure the owner logs itself.
func (l *Log) Explained(id string) { l.change(func() { l.explained[id] = true }) }

func (l *Log) change(do func()) {
	defer l.options.OnChange()
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *Log) add(entry Entry) Entry {
	l.closeWords()
	if len(l.entries) >= l.options.Limit {
		l.entries = slices.Clone(l.entries[l.options.Limit/4:])
	}
	l.count++
	entry.Serial = l.count
	l.entries = append(l.entries, entry)
	return entry
}

// growing is the entry of the words that the agent is saying, or nil.
func (l *Log) growing() *Entry {
	if n := len(l.entries); n > 0 && l.entries[n-1].Kind == Said && l.entries[n-1].Open {
		return &l.entries[n-1]
	}
	return nil
}

func (l *Log) closeWords() {
	if words := l.growing(); words != nil {
		words.Open = false
	}
}

func (l *Log) observe(event agent.Event, stopping bool) {
	switch event := event.(type) {
	case agent.Text:
		l.change(func() { l.addWords(event.Delta) })
	case agent.Notice:
		l.Add(Warning, event.Text)
	case agent.ToolStarted:
		subject, shown := l.options.Subject(event.Call)
		l.change(func() { l.beginCall(event.Call, subject, shown) })
	case agent.ToolEnded:
		l.change(func() {
			call, known := l.endCall(event.ID)
			unexplained := event.Failed && !stopping && !l.explained[event.ID]
			if known && unexplained {
				l.addFailure(call, event.Output)
			}
		})
	}
}

func (l *Log) beginCall(call agent.Call, subject string, shown bool) {
	entry := Entry{Kind: Called, Tool: call.Tool, Text: Head(subject), Open: true}
	l.closeWords() // even a call that is not shown parts two answers
	if shown {
		entry = l.add(entry)
	}
	l.calls[call.ID] = entry
}

func (l *Log) addFailure(call Entry, output string) {
	complaint, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	if call.Serial != 0 && call.Serial != l.count { // or it would seem to be about a later call
		complaint = strings.TrimSpace(call.Tool+" "+text.Clip(call.Text, 40)) + ": " + complaint
	}
	l.add(Entry{Kind: Failed, Tool: call.Tool, Text: strings.Clone(text.Clip(complaint, 300))})
}

func (l *Log) addWords(delta string) {
	if words := l.growing(); words != nil && len(words.Text)+len(delta) <= MaxWords {
		words.Text += delta
	} else {
		l.add(Entry{Kind: Said, Text: Head(delta), Open: true})
	}
}

func (l *Log) endCall(id string) (call Entry, known bool) {
	call, known = l.calls[id]
	delete(l.calls, id)
	l.entry(call.Serial).Open = false
	return call, known
}

// entry is the one with a serial. If that is not kept, a change to it is without effect.
func (l *Log) entry(serial int) *Entry {
	if at := len(l.entries) - 1 - (l.count - serial); serial > 0 && at >= 0 {
		return &l.entries[at]
	}
	return &Entry{}
}

// closeEntries ends whatever a turn left open.
func (l *Log) closeEntries() {
	l.change(func() {
		for id := range l.calls {
			l.endCall(id)
		}
		clear(l.explained)
		l.closeWords()
	})
}

// Head is a copy of the first MaxWords bytes of a text, which does not keep the rest in memory.
func Head(words string) string {
	return strings.Clone(strings.ToValidUTF8(words[:min(len(words), MaxWords)], ""))
}
