package bundle

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// SplitCommand reads a program and its arguments, quoted as for a shell. No shell
// runs them, so anything that would need one is refused.
func SplitCommand(line string) ([]string, error) {
	const hint = "give one program and its arguments, and put $, | and ; in single quotes"
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, hint)
		}
		if expands(word) {
			return nil, errors.New("no shell expands the command; " + hint)
		}
		fields, err := expand.Fields(nil, word)
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, hint)
		}
		words = append(words, fields...)
	}
	return words, nil
}

func expands(word *syntax.Word) (found bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	if found {
		return true
	}
	trial := *word
	return syntax.SplitBraces(&trial) && len(trial.Parts) != len(word.Parts)
}

// CommandLine is the tool's command, quoted so that each argument can be told apart.
func (t Tool) CommandLine() string {
	words := make([]string, len(t.Command))
	for i, word := range t.Command {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			quoted = strconv.Quote(word)
		}
		words[i] = quoted
	}
	return strings.Join(words, " ")
}
