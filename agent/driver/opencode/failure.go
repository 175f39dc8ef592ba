package opencode

import (
	"net/http"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fault"
	"ultraplan/plan/sys/text"
)

var (
	limitWords = text.NewPattern(`(?i)rate.?limit|too many requests|usage limit|quota|\b429\b`)
	loginWords = text.NewPattern(`(?i)api.?key|unauthori[sz]ed|authentication`)
)

// retrying gives a turn up if opencode's next attempt would keep the user waiting.
func (s *session) retrying(attempt int, next time.Time, said string) {
	if attempt < fault.MaxRetries && time.Until(next) <= fault.MaxRetryDelay {
		return
	}
	failure := program.Unavailable(said)
	if limitWords().MatchString(said) {
		failure = program.RateLimited(next, said)
	}
	s.giveUp(failure)
}

// countBrokenOff takes an answer that ends for no reason as a failed try. Version 1 asks again at once, and without end.
func (s *session) countBrokenOff(reason string) {
	tries := 0
	s.inTurn(func(t *turn) {
		if reason == "unknown" || reason == "other" {
			tries = t.brokenOff + 1
		}
		t.brokenOff = tries
	})
	s.retrying(tries, time.Now(), "its answers break off half way")
}

// explainTurn words the error that ended a turn. status is the service's code, or 0.
func explainTurn(status int, said string) *agent.Failure {
	switch {
	case status == http.StatusUnauthorized, status == 0 && loginWords().MatchString(said):
		return program.BadKey(said)
	case status == http.StatusTooManyRequests:
		return program.RateLimited(time.Time{}, said)
	case status == http.StatusNotFound:
		return program.UnknownModel(said)
	case status >= http.StatusInternalServerError, status == 0 && strings.Contains(strings.ToLower(said), "overloaded"):
		return program.Unavailable(said)
	}
	return program.Refused(said)
}
