package claude

import (
	"strings"
	"time"

	"ultraplan/agent"
)

const (
	// maxRetries replaces the CLI's ten, which take three minutes.
	maxRetries = 3
	// maxRetryDelay is the longest that the user is left waiting for a retry unawares.
	maxRetryDelay = 10 * time.Second

	badLogin = "authentication_failed"
)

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

// noteRetry reports whether to give the turn up now. A refused login gets one
// more try, in which the CLI may renew its token.
func (t *apiFailure) noteRetry(l line) bool {
	delay := time.Duration(l.RetryDelay) * time.Millisecond
	if t.gaveUp || delay <= maxRetryDelay && (l.Error != badLogin || l.Attempt < 2) {
		return false
	}
	t.kind, t.gaveUp = l.Error, true
	if delay > maxRetryDelay {
		t.reset = time.Now().Add(delay)
	}
	return true
}

// failure explains a turn's result, if it is one.
func (t *apiFailure) failure(result line, interrupted bool) *agent.Failure {
	if !result.IsError || interrupted && !t.gaveUp {
		return nil
	}
	detail := result.Result
	switch t.kind {
	case badLogin:
		if strings.Contains(detail, "Not logged in") {
			return program.LoggedOut()
		}
		return program.BadKey("")
	case "rate_limit":
		return program.RateLimited(t.reset)
	case "server_error", "overloaded":
		return program.Unavailable(detail)
	case "model_not_found":
		return program.UnknownModel(detail)
	}
	switch {
	case t.gaveUp:
		return program.Unavailable(detail)
	case detail == "":
		return program.Crashed(strings.Join(result.Errors, "; "))
	}
	return program.Refused(detail)
}

func diagnoseExit(ending string) *agent.Failure {
	if strings.Contains(ending, "unknown option") || strings.Contains(ending, "Allowed choices") {
		return program.TooOld(ending)
	}
	return program.Crashed(ending)
}
