package opencode

import (
	"context"
	"encoding/json"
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

// status is what a conversation is doing: idle, busy, or waiting to retry.
type status struct {
	Type, Message string
	Attempt       int
	Next          int64 // when, in Unix milliseconds
}

// onRetry gives a turn up if its retries would keep the user waiting.
func (s *session) onRetry(retry status) {
	next := time.UnixMilli(retry.Next)
	if retry.Attempt < fault.MaxRetries && time.Until(next) <= fault.MaxRetryDelay {
		return
	}
	failure := program.Unavailable(retry.Message)
	if limitWords().MatchString(retry.Message) {
		failure = program.RateLimited(next, retry.Message)
	}
	s.GiveUp(failure)
}

// explainTurn words the error that ended a turn. status is the service's code, or 0.
func explainTurn(status int, said string) *agent.Failure {
	switch {
	case status == http.StatusUnauthorized || status == 0 && loginWords().MatchString(said):
		return program.BadKey(said)
	case status == http.StatusTooManyRequests:
		return program.RateLimited(time.Time{}, said)
	case status == http.StatusNotFound:
		return program.UnknownModel(said)
	case status >= http.StatusInternalServerError || status == 0 && strings.Contains(strings.ToLower(said), "overloaded"):
		return program.Unavailable(said)
	}
	return program.Refused(said)
}

// explainRefusal words a failure to open a session. Over ACP a broken config file
// is only a "service failure".
func (s *session) explainRefusal(ctx context.Context, err error) *agent.Failure {
	var complaint struct {
		Data struct {
			Path, Message string
			Issues        []struct{ Message string }
		}
	}
	_, broken := get[struct{}](ctx, s, "/config")
	if broken == nil || json.Unmarshal([]byte(broken.Error()), &complaint) != nil || complaint.Data.Path == "" {
		return s.server.Explain(err)
	}
	for _, issue := range complaint.Data.Issues {
		complaint.Data.Message += " " + issue.Message
	}
	return program.Misconfigured(complaint.Data.Path, complaint.Data.Message)
}
