// Package fault words the failures that agents have in common: one sentence each,
// with the cause and the next step.
package fault

import (
	"fmt"
	"os"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/text"
)

// The retries that an agent is left to make by itself. Its own limits take minutes.
const (
	MaxRetries = 3
	// MaxRetryDelay is the longest that the user is left waiting for a retry unawares.
	MaxRetryDelay = 10 * time.Second
)

// Program is what the sentences say about an agent.
type Program struct {
	Name    string
	Login   string // the command that logs in
	Install string // the command that installs the latest version
	Update  string // the command that updates it, however it was installed
	Oldest  string // the oldest version that is supported
	// OldestOfNewest, if set, is the oldest that is supported of the major version of Newest.
	OldestOfNewest string
	Newest         string // the newest version that was tested
}

func failure(cause agent.Cause, format string, values ...any) *agent.Failure {
	return &agent.Failure{Cause: cause, Message: fmt.Sprintf(format, values...)}
}

// aside quotes the agent's own words, on one line and less any secret, such as a key that was refused.
func aside(detail string) string {
	const limit = 400
	detail = environ.NewMask(os.Environ()).Text(detail)
	words := []rune(strings.TrimSuffix(strings.Join(strings.Fields(detail), " "), "."))
	switch {
	case len(words) == 0:
		return ""
	case len(words) > limit:
		words = append(words[:limit], '…')
	}
	return " (" + string(words) + ")"
}

// Missing is for a program that is not on PATH.
func (p Program) Missing() *agent.Failure {
	return failure(agent.NotInstalled, "%s is not on PATH; install it with `%s`", p.Name, p.Install)
}

// TooOld is for a program that lacks something that holds it to its mode.
func (p Program) TooOld(detail string) *agent.Failure {
	return failure(agent.TooOld, "%s is too old%s; %s or later is needed, so run `%s`",
		p.Name, aside(detail), p.Oldest, p.Update)
}

// LoggedOut is for a program with no login.
func (p Program) LoggedOut() *agent.Failure {
	return failure(agent.LoggedOut, "%s is not logged in; run `%s`, then try again", p.Name, p.Login)
}

// NoLoginFor is for a model whose provider the program has no login for.
func (p Program) NoLoginFor(model string) *agent.Failure {
	return failure(agent.LoggedOut, "%s is not logged in for its model%s; run `%s`, or choose another with --model",
		p.Name, aside(model), p.Login)
}

var keyLike = text.NewPattern(`[\w-]{6,}\d[\w-]{6,}|\bsk-[\w-]+`)

// BadKey is for a login that the service turned down.
func (p Program) BadKey(detail string) *agent.Failure {
	detail = keyLike().ReplaceAllString(detail, environ.Masked) // the key may stand in the agent's own config alone
	return failure(agent.LoggedOut, "the login of %s was refused%s; check the API key or run `%s`, then try again",
		p.Name, aside(detail), p.Login)
}

// NoCredentials is for a login that comes from a helper, a cloud or a gateway, and
// that the program's own login would not mend.
func (p Program) NoCredentials(detail string) *agent.Failure {
	return failure(agent.LoggedOut, "the login of %s failed%s; mend that, and name any variable that it needs with --pass-env",
		p.Name, aside(detail))
}

// RateLimited is for a limit that lifts at reset, which is zero if unknown.
func (p Program) RateLimited(reset time.Time, detail string) *agent.Failure {
	when := "in a few minutes"
	switch wait := time.Until(reset); {
	case wait > 12*time.Hour:
		when = "after " + reset.Local().Format("Mon 15:04")
	case wait > time.Minute:
		when = "after " + reset.Local().Format("15:04")
	}
	limited := failure(agent.RateLimited, "%s has reached its rate limit%s; try again %s", p.Name, aside(detail), when)
	limited.ResetAt = reset
	return limited
}

// notReached finds the agents' words for a request that got no answer at all.
var notReached = text.NewPattern(`(?i)connect|network|socket|timed? ?out|sending request|fetch failed|certificate|\bdns\b|\bE(CONN|NOTFOUND|AI_)`)

// Unavailable is for a model's service that is down or out of reach.
func (p Program) Unavailable(detail string) *agent.Failure {
	if notReached().MatchString(detail) {
		return failure(agent.Unavailable, "%s cannot reach its model%s; check the network, or try again in a moment", p.Name, aside(detail))
	}
	return failure(agent.Unavailable, "the model service of %s is overloaded or failing%s; try again in a moment, or choose another with --model",
		p.Name, aside(detail))
}

// UnknownModel is for a model that the login does not have.
func (p Program) UnknownModel(detail string) *agent.Failure {
	return failure(agent.Refused, "%s cannot use that model%s; choose another with --model", p.Name, aside(detail))
}

// NoCredit is for an account that must be paid for before it answers again.
func (p Program) NoCredit(detail string) *agent.Failure {
	return failure(agent.Refused, "the account of %s has no credit left%s; add credit or raise its spending limit, then try again",
		p.Name, aside(detail))
}

// Declined is for a model that would not answer.
func (p Program) Declined() *agent.Failure {
	return failure(agent.Refused, "the model of %s declined to answer; reword the task, or choose another with --model",
		p.Name)
}

// Refused is for any other request that the service turned down.
func (p Program) Refused(detail string) *agent.Failure {
	return failure(agent.Rejected, "the request of %s was turned down%s; mend that, then try again", p.Name, aside(detail))
}

// Misconfigured is for a file of the user's that the program cannot start with.
func (p Program) Misconfigured(file, detail string) *agent.Failure {
	return failure(agent.Refused, "%s cannot read %s%s; mend that file, then try again", p.Name, file, aside(detail))
}

// Unlocked is for tools or settings other than those that were set.
func (p Program) Unlocked(detail string) *agent.Failure {
	return failure(agent.Unlocked,
		"%s was stopped because its restrictions did not take hold%s; check its version and settings with `ultraplan doctor`",
		p.Name, aside(detail))
}

// Crashed is for a program that ended by itself.
func (p Program) Crashed(detail string) *agent.Failure {
	return failure(agent.Crashed, "%s stopped unexpectedly%s; try again, or run `ultraplan doctor`", p.Name, aside(detail))
}

// Silent is for a program that hangs.
func (p Program) Silent(waited time.Duration) *agent.Failure {
	span := fmt.Sprintf("%.0f seconds", waited.Seconds())
	if waited >= 2*time.Minute {
		span = fmt.Sprintf("%.0f minutes", waited.Minutes())
	}
	return failure(agent.Crashed, "%s gave no sign of life for %s and was stopped; try again", p.Name, span)
}

// Flooded is for a program that writes without end.
func (p Program) Flooded() *agent.Failure {
	return failure(agent.Crashed, "%s flooded its output and was stopped; try again, or run `ultraplan doctor`", p.Name)
}

// Server is for an MCP server of the bundle that is not available.
func Server(name, detail string) *agent.Failure {
	return failure(agent.Refused, "the MCP server %q did not start%s; mend its command or switch it off in the bundle's review",
		name, aside(detail))
}
