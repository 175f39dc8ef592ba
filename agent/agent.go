// Package agent is the one interface through which the program drives a coding
// agent: start it, send to it, read its events, serve it tools and stop it.
// Nothing outside this package and its children knows which agent runs.
package agent

import (
	"context"
	"encoding/base64"
	"os/exec"
	"strings"

	"ultraplan/plan/sys/disk"
)

// Agent is a coding agent's command-line program. It is safe for concurrent use.
type Agent interface {
	// Name is the value of --agent that selects it.
	Name() string
	// Installed reports whether its program is on PATH. It starts nothing.
	Installed() bool
	// Probe asks the program for its version, and for the account that a session of
	// spec would use. It sends nothing to a model.
	Probe(ctx context.Context, spec Spec) Health
	// Identify gives the account that a session of spec would use. It sends nothing to a model.
	Identify(ctx context.Context, spec Spec) (Account, error)
	// Warm hints that a session like spec will be wanted soon. It returns at once.
	Warm(spec Spec)
	// Start opens a conversation, which lasts until Stop or the end of ctx. An
	// error that the user can act on is a *Failure.
	Start(ctx context.Context, spec Spec) (Session, error)
	// Native prepares the agent's own interface for a spec in the Execute mode, with prompt
	// as its first message. The caller connects the terminal, runs the command and
	// then calls cleanup.
	Native(ctx context.Context, spec Spec, prompt string) (cmd *exec.Cmd, cleanup func(), err error)
	// Close ends every process that the agent still has.
	Close()

	Setup
}

// Session is one conversation with an agent.
type Session interface {
	// ID names the conversation for Spec.Resume.
	ID() string
	// Account says where its requests go.
	Account() Account
	// Resumed reports whether the agent remembers the conversation that
	// Spec.Resume named. If not, this one is new and must be briefed.
	Resumed() bool
	// Send starts a turn. In mid-turn the text reaches the model as soon as the
	// agent allows, and one TurnEnded covers both messages. The model gets
	// the images as images, after the text.
	Send(text string, images ...Image) error
	// Excerpts gives cited code for a message that is about to be sent: current, numbered and masked, with what
	// surrounds it. It leaves out what the model has seen already, and what it may not read unasked.
	Excerpts(cited []Citation) string
	// Turns counts the turns that Send has started. Each gets one TurnEnded.
	Turns() int
	// Events must be drained until it is closed, which happens when the session
	// is over. A session that dies reports a TurnEnded with a Failure first.
	// No tool call is served until the events before it are received, so a reader
	// that calls Interrupt as it handles one stops the turn within a request.
	Events() <-chan Event
	// Interrupt ends the turn and cancels the contexts of its host tool calls.
	// The session stays usable.
	Interrupt() error
	// Stop ends the session and waits for its processes. It may be called twice.
	Stop()
}

// Discard stops a session whose events nobody reads, and gives the failure that
// had ended it, if any.
func Discard(session Session) (failure *Failure) {
	session.Stop()
	for event := range session.Events() {
		if ended, ok := event.(TurnEnded); ok && ended.Failure != nil {
			failure = ended.Failure
		}
	}
	return failure
}

// Image is a picture for the model to see.
type Image struct {
	Path      string // absolute: a file that holds Data, for an agent that takes files
	MediaType string // image/png, image/jpeg, image/gif or image/webp
	Data      []byte
}

// URL is a data URL that holds the picture.
func (i Image) URL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Mode is the lock under which a session runs.
type Mode int

const (
	// Plan can read Dir and AddDirs, less the secret files, and change nothing.
	Plan Mode = iota
	// Discover has web search and the host tools, in an empty temporary folder.
	Discover
	// Execute can edit and run commands, as far as Spec.Grant lets it.
	Execute
)

// Spec describes a session.
type Spec struct {
	Mode    Mode
	Dir     string   // absolute working directory; unused in the Discover mode
	AddDirs []string // further readable folders, absolute
	Access  Access   // needed in every mode
	Model   string   // empty for the user's own setting
	System  string   // standing instructions, added to the agent's own
	Resume  string   // the ID of an earlier session, or empty
	Tools   []Tool   // host tools
	PassEnv []string // variables to pass although they would be withheld
	// ConfigDir is the bundle folder, which receives a record of the enforced
	// settings in the Discover and Execute modes.
	ConfigDir string
	Grant     Grant // the Execute mode only
	NoSearch  bool  // takes web search from the Discover mode
	// AskFolder, if set, is asked in the Plan mode before a folder outside Dir and AddDirs
	// is read. It may wait for a person. The model reads its error.
	AskFolder func(ctx context.Context, dir string) error
}

// Searches reports whether the agent keeps its own web search.
func (s Spec) Searches() bool { return s.Mode == Discover && !s.NoSearch }

// Health is what `doctor` reports about an agent.
type Health struct {
	Path       string // empty if it is not installed
	Version    string
	Account    Account // its Login is empty if there is none
	Protection string  // one line on what holds it read-only
	Problem    string  // why it cannot be used, if so
	Untested   string  // a note on its version, if that is not known to work
}

// Record saves the enforced settings under name in ConfigDir, unless either is
// empty. Whatever had that name is replaced and never followed, since a bundle
// folder may come from anyone.
func (s Spec) Record(name string, settings []byte) error {
	if s.ConfigDir == "" || name == "" {
		return nil
	}
	return disk.At(s.ConfigDir).Write(name, settings)
}

// maxArgument stays clear of Linux's limit of 128 KiB for one argument.
const maxArgument = 100 << 10

// WithArgument gives a first message that can stand on a command line. A prompt
// that is too long, or would be taken for a command, moves into the instructions.
func (s Spec) WithArgument(prompt string) (_ Spec, argument string) {
	if len(prompt) <= maxArgument && !strings.HasPrefix(prompt, "/") && !strings.ContainsRune(prompt, 0) {
		return s, prompt
	}
	s.System += "\n\n# The user's request\n\n" + prompt
	return s, `Carry out what stands in your instructions under "The user's request".`
}
