package permit

import (
	"errors"
	"fmt"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"

	"mvdan.cc/sh/v3/syntax"
)

// The parser joins the next line to the command before such a comment, and shells run it by itself.
var continuedComment = text.NewPattern(`(^|[\s;&|()<>\x60])#[^\n]*\\\n`)

func parse(source string) (*syntax.File, error) {
	if len(source) > maxScript {
		return nil, fmt.Errorf("it is over %d KB long", maxScript>>10)
	}
	if deepestBracket(source) > maxBrackets {
		return nil, errors.New("its brackets are nested too deeply")
	}
	if continuedComment().MatchString(source) {
		return nil, errors.New("a comment ends in a backslash")
	}
	return code.ParseShell(source)
}

func deepestBracket(source string) (deepest int) {
	open := 0
	for _, r := range source {
		switch r {
		case '(', '{':
			open++
		case ')', '}':
			open = max(open-1, 0)
		}
		deepest = max(deepest, open)
	}
	return deepest
}
