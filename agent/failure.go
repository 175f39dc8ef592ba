package agent

import "time"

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
	// Rejected is a request that the service turned down for a reason that may lie in
	// the conversation, such as its length. A new conversation may succeed.
	Rejected Cause = "rejected"
)

// Failure is why an agent cannot go on.
type Failure struct {
	Cause   Cause
	Message string    // one plain sentence with the cause and the next step
	ResetAt time.Time // when a limit lifts, if the service said
}

func (f *Failure) Error() string { return f.Message }
