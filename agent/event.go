package agent

// Event is something that a session reports: Text, ToolStarted, ToolEnded,
// Notice, Responded, Spent, Compacted, Held or TurnEnded. Its strings come from a
// model, so they are unsafe to print.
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

// Notice is a sentence for the user about something that does not stop the turn.
type Notice struct{ Text string }

// Responded reports that the model has answered one request of a turn. It follows
// the Spent of that request, and may come before or after the events of its calls.
type Responded struct {
	// CutShort means that the answer ended at the limit on its length.
	CutShort bool
}

// Spent is the cost since the session's previous Spent, so sums are right across
// resumes. It is reported for each request, before the next but one is made.
type Spent struct {
	USD float64
	// Tokens are those that have no price, and PricedTokens those that dollars cover.
	// Both count the input less what was read from the cache, and the output.
	Tokens, PricedTokens int64
	CachedTokens         int64 // were read from the cache
	// Subscription means that USD is the API equivalent, and nothing is billed.
	Subscription bool
	// Extra means that a subscription is past its limit, and USD is billed as extra usage.
	Extra bool
}

// Compacted reports that the agent has replaced its conversation with a summary. The
// model still has Spec.System, but none of the messages as they were sent.
type Compacted struct{}

// Held reports that the agent waits until this event is received. So an interrupt
// for an earlier event takes effect before the agent goes on.
type Held struct {
	BeforeRequest bool // the agent is about to ask its model again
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
func (Notice) event()      {}
func (Responded) event()   {}
func (Spent) event()       {}
func (Compacted) event()   {}
func (Held) event()        {}
func (TurnEnded) event()   {}
