package claude

import (
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fault"
	"ultraplan/plan/sys/text"
)

const badLogin = "authentication_failed"

// apiFailure is what the CLI has said in this turn about failures of the API.
type apiFailure struct {
	kind   string
	reset  time.Time
	gaveUp bool
}

func (t *apiFailure) noteLimit(l line) {
	if l.RateLimit.Status == "rejected" && l.RateLimit.ResetsAt > 0 {
		t.reset = time.Unix(l.RateLimit.ResetsAt, 0)
	}
}

// noteRetry reports whether to give the turn up now. A refused login is left to
// the CLI's few retries, in which it may renew its token, and after which it says why.
func (t *apiFailure) noteRetry(l line) bool {
	delay := time.Duration(l.RetryDelay) * time.Millisecond
	if t.gaveUp || delay <= fault.MaxRetryDelay {
		return false
	}
	t.kind, t.gaveUp = l.Error, true
	t.reset = time.Now().Add(delay)
	return true
}

// explain words a turn's result, if it is a failure, and quotes the CLI.
func (t *apiFailure) explain(result line, interrupted bool, used login) *agent.Failure {
	if !result.IsError || (interrupted && !t.gaveUp) {
		return nil
	}
	detail := result.Result
	switch t.kind {
	case badLogin:
		return refusedLogin(detail, used)
	case "rate_limit":
		return program.RateLimited(t.reset, detail)
	case "server_error", "overloaded":
		return program.Unavailable(detail)
	case "billing_error":
		return program.NoCredit(detail)
	case "model_not_found":
		return program.UnknownModel(detail)
	}
	switch {
	case t.gaveUp, strings.Contains(detail, "malformed response"): // as from a gateway that shows a page of its own
		return program.Unavailable(detail)
	case loginWords().MatchString(detail):
		return refusedLogin(detail, used)
	case detail == "":
		return program.Crashed(strings.Join(result.Errors, "; "))
	}
	return program.Refused(detail)
}

var loginWords = text.NewPattern(`(?i)apiKeyHelper|credentials|authenticate`)

// refusedLogin advises the CLI's own login only where that is the one in use.
func refusedLogin(detail string, used login) *agent.Failure {
	switch used.kind() {
	case "":
		return program.LoggedOut()
	case subscription, "api key":
		return program.BadKey(detail)
	}
	return program.NoCredentials(detail)
}

func diagnoseExit(ending string) *agent.Failure {
	if strings.Contains(ending, "unknown option") || strings.Contains(ending, "Allowed choices") {
		return program.TooOld(ending)
	}
	return program.Crashed(ending)
}
