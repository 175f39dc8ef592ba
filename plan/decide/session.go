// Package decide is the record of a design decision: the approaches that were
// weighed, their scores and the choice. The Research tab and the deep_planning
// server both keep it, in the format of yggdrasil-mcp.
package decide

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// Session is one decision, with the moves that can be made on it.
type Session state.Decision

// Approach finds an approach by its id.
func (s Session) Approach(branchID string) (state.Approach, bool) {
	return state.Decision(s).Approach(branchID)
}

// Evaluation finds the evaluation of an approach.
func (s Session) Evaluation(branchID string) (state.Evaluation, bool) {
	return state.Decision(s).Evaluation(branchID)
}

// Finalized reports whether the choice is made.
func (s Session) Finalized() bool { return s.Phase == Done }

// MarshalJSON writes the session as it is stored.
func (s Session) MarshalJSON() ([]byte, error) { return json.Marshal(state.Decision(s)) }

const (
	base62          = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	dayLayout       = "20060102"
	workbenchPrefix = "dp-wb-"
)

var (
	validID = text.NewPattern(`^dp-[A-Za-z0-9_-]{1,120}$`)
	namedID = text.NewPattern(`^dp-(\d{8}-([a-z0-9-]+))$`)
)

// NewID makes the id of an unnamed session.
func NewID() string {
	id := []byte("dp-")
	for range 8 {
		id = append(id, base62[rand.IntN(len(base62))])
	}
	return string(id)
}

// NewWorkbenchID makes the id of a record that is part of a plan of the workbench.
func NewWorkbenchID() string { return workbenchPrefix + strings.TrimPrefix(NewID(), "dp-") }

// OfWorkbench reports whether the session's id came from NewWorkbenchID.
func (s Session) OfWorkbench() bool { return strings.HasPrefix(s.SessionID, workbenchPrefix) }

// NamedID makes the id of a session from the name that it was given. A name with
// nothing usable in it gives an unnamed session.
func NamedID(name string, now time.Time) string {
	kept := strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		case r == '-', unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, strings.ToLower(name))
	kebab := strings.Join(strings.Fields(kept), "-")
	if kebab == "" {
		return NewID()
	}
	return "dp-" + now.UTC().Format(dayLayout) + "-" + kebab[:min(len(kebab), 60)]
}

// checkID stands between every id and the file name that is made of it.
func checkID(id string) error {
	if !validID().MatchString(id) {
		return fmt.Errorf("%w: %.140q is not a session id, which is dp- and then letters, digits and hyphens", ErrNotFound, id)
	}
	return nil
}

// name is the name in a named session's id, or empty.
func (s Session) name() string {
	if match := namedID().FindStringSubmatch(s.SessionID); match != nil {
		return match[2]
	}
	return ""
}

func recordFile(id string) string { return id + recordSuffix }

func (s Session) markdownFile() string {
	if match := namedID().FindStringSubmatch(s.SessionID); match != nil {
		return match[1] + ".md"
	}
	return s.CreatedAt.UTC().Format(dayLayout) + "-" + s.SessionID + ".md"
}
