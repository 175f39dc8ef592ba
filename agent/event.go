package agent

import "time"

// Event is something that a session reports: Text, ToolStarted, ToolEnded,
// Todos, Spent or TurnEnded. Its strings come from a model, so they are unsafe to print.
type Event interface{ event() }

// Text is the next piece of what the model is saying.
type Text struct{ Delta string }

// ToolStarted reports a call of a built-in or a host tool.
type ToolStarted struct{ Call Call }

// ToolEnded reports the result of the call with the same ID.
type ToolEnded struct {
	ID     string
	Output string
	Failed bool
}

// Todos is the agent's own todo list, whole, each time that it changes.
type Todos struct{ Items []Todo }

// Todo is one entry of the agent's todo list.
type Todo struct {
	Text   string
	Status string // pending, in_progress or completed
}

// Spent is the cost since the session's previous Spent, so sums are right across resumes.
type Spent struct {
	USD float64
	// Subscription means that USD is the API equivalent, and nothing is billed.
	Subscription bool
}

// TurnEnded closes a turn.
type TurnEnded struct {
	Text        string // the model's last words
	Interrupted bool
	Failure     *Failure
}

func (Text) event()        {}
func (ToolStarted) event() {}
func (ToolEnded) event()   {}
func (Todos) event()       {}
func (Spent) event()       {}
func (TurnEnded) event()   {}

// Cause classifies a Failure.
type Cause string

// The causes of failure.
const (
	NotInstalled Cause = "not-installed"
	TooOld       Cause = "too-old"
	LoggedOut    Cause = "logged-out" // no login, or a key that was refused
	RateLimited  Cause = "rate-limited"
	Unavailable  Cause = "unavailable" // the model's service; worth trying again
	Unlocked     Cause = "unlocked"    // its tools or settings are not those that were set
	Crashed      Cause = "crashed"
	Refused      Cause = "refused" // billing, an unknown model and the like
)

// Failure is why an agent cannot go on.
type Failure struct {
	Cause   Cause
	Message string    // one plain sentence with the cause and the next step
	ResetAt time.Time // when a limit lifts, if the service said
}

func (f *Failure) Error() string { return f.Message }
