package results

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file reads TAP, and the other form that "node --test" prints.

var (
	tapSign    = text.NewPattern(`^(?:TAP version \d+|1\.\.\d+(?: #.*)?)$`)
	tapSubtest = text.NewPattern(`^( *)# Subtest: (.*)`)
	tapResult  = text.NewPattern(`^( *)(not )?ok(?: +(\d+)|$| +-)(?: +-)? *(.*?)(?: *# (?:time=.*|(?i:(skip|todo))\S* *(.*)))?$`)
	// tapCrash matches the details of a failure that is no assertion's, from Node and from tape.
	tapCrash     = text.NewPattern(`failureType: |operator: error`)
	tapAssertion = text.NewPattern(`code: 'ERR_ASSERTION'|name: '\w*AssertionError'`)
	scriptName   = text.NewPattern(`^\S+\.[cm]?[jt]sx?$`)
)

func (r *Run) readTAP(lines []string) {
	if !slices.ContainsFunc(lines, tapSign().MatchString) {
		return
	}
	r.Known = true
	var around []string // the names of the open subtests, by depth
	lastDepth, heard, owed := 0, 0, 0
	for i, line := range lines {
		if planned, isPlan := strings.CutPrefix(line, "1.."); isPlan && heard == 0 {
			owed = number(planned)
		}
		if found := tapSubtest().FindStringSubmatch(line); found != nil {
			around = append(around[:min(len(found[1])/4, len(around))], found[2])
		}
		found := tapResult().FindStringSubmatch(line)
		if found == nil {
			continue
		}
		depth, name := len(found[1])/4, found[4]
		if name == "" {
			name = "test " + found[3]
		}
		details := block(lines[i+1:], func(next string) bool {
			return !strings.HasPrefix(next, found[1]+"  ") || tapResult().MatchString(next)
		})
		test := Test{ID: strings.Join(append(slices.Clone(around[:min(depth, len(around))]), name), " > ")}
		switch {
		case found[5] != "":
			test.Outcome, test.Message = Skipped, found[6]
		case found[2] != "":
			test = failure(test.ID, details)
			if !tapCrash().MatchString(details) || tapAssertion().MatchString(details) {
				test.Outcome = Failed
			}
		}
		sumsUp := depth < lastDepth || strings.Contains(details, "type: 'suite'")
		test.Group = sumsUp && (!test.Fails() || strings.Contains(details, "subtestsFailed") || !tapCrash().MatchString(details))
		r.addOfNode(test)
		lastDepth, heard = depth, heard+1
	}
	if heard > 0 && heard < owed {
		r.Tests = append(r.Tests, Test{ID: "the tests that were announced and never ran", Outcome: Broken})
	}
}

// addOfNode adds a test. Node makes one of a file that holds none, or that does not load.
func (r *Run) addOfNode(test Test) {
	if scriptName().MatchString(test.ID) && !test.Group {
		test.Group = !test.Fails()
		if test.Fails() {
			test.Outcome = Broken
		}
	}
	r.Tests = append(r.Tests, test)
}

var specResult = text.NewPattern(`^( *)(▶|✔|✖|﹣|⚠) (.*?)(?: \([\d.]+ms\))?(?: # (.*))?$`)

func (r *Run) readSpec(lines []string) {
	end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ℹ tests ") })
	if end < 0 {
		return
	}
	failures := lines[end:] // in the order of the results
	var around []string
	for _, line := range lines[:end] {
		found := specResult().FindStringSubmatch(line)
		if found == nil {
			continue
		}
		depth, sign, name := min(len(found[1])/2, len(around)), found[2], found[3]
		closes := depth < len(around) && around[depth] == name
		around = around[:depth]
		test := Test{ID: strings.Join(append(slices.Clone(around), name), " > "), Group: closes}
		at := slices.IndexFunc(failures, func(line string) bool { return strings.HasPrefix(line, "✖ "+name+" (") })
		switch {
		case sign == "▶" && !closes:
			around = append(around, name)
			continue
		case sign == "﹣" || found[4] != "":
			test.Outcome, test.Message = Skipped, strings.TrimPrefix(found[4], "SKIP")
		case sign == "✖" && at >= 0:
			failures = failures[at+1:]
			test = failure(test.ID, block(failures, func(next string) bool { return strings.HasPrefix(next, "✖ ") }))
		case sign == "✖":
			test.Outcome = Crashed
		}
		r.addOfNode(test)
	}
}
