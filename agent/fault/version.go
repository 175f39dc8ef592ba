package fault

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

var (
	versionNumbers = text.NewPattern(`\d+\.\d+\.\d+`)
	quotation      = text.NewPattern(` \(.*\)`)
)

// Version finds the version in what a program prints of itself. It is empty if there is none.
func Version(printed string) string { return versionNumbers().FindString(printed) }

// numbers are those of a version, or nil if it has another form.
func numbers(version string) (parts []int) {
	for part := range strings.FieldsFuncSeq(Version(version), func(r rune) bool { return r == '.' }) {
		number, _ := strconv.Atoi(part) // digits
		parts = append(parts, number)
	}
	return parts
}

// at gives the program with the oldest version that applies to an installed one.
func (p Program) at(version string) Program {
	if has, oldest := numbers(version), numbers(p.OldestOfNewest); has != nil && oldest != nil && has[0] == oldest[0] {
		p.Oldest = p.OldestOfNewest
	}
	return p
}

// Untested says that a version is outside those that were tested, or gives "".
func (p Program) Untested(version string) string {
	p = p.at(version)
	if has := numbers(version); has == nil || (slices.Compare(has, numbers(p.Oldest)) >= 0 && slices.Compare(has, numbers(p.Newest)) <= 0) {
		return ""
	}
	return "this version is untested; " + p.Oldest + " to " + p.Newest + " are known to work"
}

// CheckVersion refuses a version before the oldest, or of a later major one than the newest.
// Any other passes, as does one that cannot be read.
func (p Program) CheckVersion(version string) *agent.Failure {
	p = p.at(version)
	switch has := numbers(version); {
	case has == nil:
		return nil
	case slices.Compare(has, numbers(p.Oldest)) < 0:
		return p.TooOld("it is " + version)
	case has[0] > numbers(p.Newest)[0]:
		return p.tooNew(agent.TooOld, version, "")
	}
	return nil
}

// BlameVersion rewords the error of a start that broke, if the program is older than the oldest
// version or newer than the newest. It asks for the version only after such a start.
func (p Program) BlameVersion(err error, version func() string) error {
	broke, worded := errors.AsType[*agent.Failure](err)
	if !worded || !slices.Contains([]agent.Cause{agent.TooOld, agent.Crashed, agent.Unlocked}, broke.Cause) {
		return err
	}
	said := quotation().FindString(broke.Message)
	if said == "" {
		return err // it hung or flooded, as any version may
	}
	installed := version()
	p = p.at(installed)
	switch has := numbers(installed); {
	case has == nil:
		return err
	case slices.Compare(has, numbers(p.Oldest)) < 0:
		return p.TooOld("it is " + installed)
	case slices.Compare(has, numbers(p.Newest)) > 0:
		return p.tooNew(broke.Cause, installed, said)
	}
	return err
}

func (p Program) tooNew(cause agent.Cause, version, said string) *agent.Failure {
	verdict := "is too new"
	if cause == agent.Crashed {
		verdict = "stopped as it started, and may be too new"
	}
	return failure(cause, "%s %s %s%s; %s works, so run `%s@%[5]s` or update ultraplan",
		p.Name, version, verdict, said, p.Newest, p.Install)
}
