package codex

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fault"
	"ultraplan/plan/sys/text"
)

// kind is the name of the error's class, and the HTTP status if Codex gives one.
func (e turnError) kind() (name string, status int) {
	for name, detail := range decode[map[string]struct{ HTTPStatusCode int }](e.CodexErrorInfo) {
		return name, detail.HTTPStatusCode
	}
	return decode[string](e.CodexErrorInfo), 0
}

// detail is the cause in the service's words. The message of a retry only counts the tries.
func (e turnError) detail() string {
	said := cmp.Or(e.AdditionalDetails, e.Message)
	return cmp.Or(decode[struct{ Error struct{ Message string } }]([]byte(said)).Error.Message, said)
}

func (e turnError) cutShort() bool { return strings.HasSuffix(e.detail(), "reason: max_output_tokens") }

func (e turnError) explain() *agent.Failure {
	detail := e.detail()
	switch name, status := e.kind(); {
	case name == "unauthorized" || status == http.StatusUnauthorized:
		return program.BadKey(detail)
	case strings.HasPrefix(detail, "Missing environment variable"):
		return program.NoCredentials(detail)
	case name == "usageLimitExceeded" && unpaid().MatchString(detail):
		return program.NoCredit(detail)
	case name == "usageLimitExceeded", name == "rateLimitExceeded", status == http.StatusTooManyRequests,
		strings.HasPrefix(detail, "rate limit exceeded"):
		return program.RateLimited(resetTime(detail, time.Now()), detail)
	case name == "modelNotFound" || status == http.StatusNotFound || unknownModel().MatchString(detail):
		return program.UnknownModel(detail)
	case name == "contextWindowExceeded":
		return program.Refused("the context window is full")
	case strings.HasSuffix(name, "Policy") || strings.HasSuffix(detail, "reason: content_filter"):
		return program.Declined()
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		return program.Refused(detail)
	case name == "serverOverloaded" || name == "internalServerError" || name == "httpConnectionFailed" ||
		strings.HasPrefix(name, "response") || strings.HasPrefix(detail, "stream disconnected"):
		return program.Unavailable(detail)
	}
	return program.Refused(detail)
}

// explainRetry gives nil if Codex should be left to try again by itself. Its tries take
// seconds, and only after the last does it turn from a blocked WebSocket to HTTPS.
func (e turnError) explainRetry() *agent.Failure {
	failure := e.explain()
	switch {
	case failure.Cause != agent.RateLimited:
		return nil
	case failure.ResetAt.IsZero():
		// Codex would sleep for as long as the service asks, and does not say how long that is.
		failure.ResetAt = time.Now().Add(fault.MaxRetryDelay)
	case time.Until(failure.ResetAt) <= fault.MaxRetryDelay:
		return nil
	}
	return failure
}

var (
	unknownModel = text.NewPattern(`(?i)\bmodel\b.{0,80}(does not exist|is not supported when using)`)
	unpaid       = text.NewPattern(`^Quota exceeded|^To use Codex with|out of credits|spend cap`)
	resetAt      = text.NewPattern(`(?i)try again at (?:(\w{3} \d+)(?:st|nd|rd|th), (\d{4}) )?(\d+:\d\d [AP]M)`)
	resetIn      = text.NewPattern(`(?i)try again in ((?:[\d.]+(?:h|ms|m|s))+)`)
)

// resetTime is when a message says that a limit lifts, or zero. Codex spells it in local time, without the seconds.
func resetTime(message string, now time.Time) time.Time {
	if found := resetIn().FindStringSubmatch(message); found != nil {
		if wait, err := time.ParseDuration(found[1]); err == nil {
			return now.Add(wait)
		}
	}
	found := resetAt().FindStringSubmatch(message)
	if found == nil {
		return time.Time{}
	}
	day := now.Format("Jan 2 2006")
	if found[1] != "" {
		day = found[1] + " " + found[2]
	}
	reset, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+found[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return reset.Add(time.Minute)
}

// loggedOut is for a private home with no login. One in the keyring is filed under the user's own home.
func loggedOut(u user) *agent.Failure {
	if u.LoginStore != "keyring" && u.LoginStore != "auto" {
		return program.LoggedOut()
	}
	return &agent.Failure{Cause: agent.LoggedOut, Message: "a login of Codex in the keyring cannot be used; " +
		`set cli_auth_credentials_store = "file" in ` + u.path + ", then run `codex login`"}
}

// explainExit tells a setting of the user's that Codex refuses from a switch of the lock that it lacks.
func explainExit(ending string, u user) *agent.Failure {
	switch {
	case blamesUser().MatchString(ending):
		return program.Misconfigured(u.path, ending)
	case lacksSwitch().MatchString(ending):
		return program.TooOld(ending)
	}
	return program.Crashed(ending)
}

func explainRPCError(refused *rpcError, u user) *agent.Failure {
	if refused.Code == methodNotFound {
		return program.TooOld(refused.Message)
	}
	return explainExit(refused.Message, u)
}

var (
	blamesUser  = text.NewPattern(`(?i)model.provider|model_(reasoning|verbosity|c|a)|wire_api|service_tier|forced_|unknown variant`)
	lacksSwitch = text.NewPattern(`unknown (configuration )?(field|feature)|unexpected argument|unrecognized subcommand`)
)
