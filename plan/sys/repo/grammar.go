package repo

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// grammar lists the flags that an agent may give a command. Git accepts
// abbreviated and bundled flags, so only a list of whole spellings is safe.
type grammar struct {
	switches []string
	valued   []string // each is a key of values
	dropped  []string // harmless and customary, but what they ask for is fixed
}

var (
	number   = text.NewPattern(`^\d{1,6}$`)
	anything = text.NewPattern(`^[^\x00]+$`)
	// A format may not ask for signatures (%G) or for %(describe), which start programs.
	format = text.NewPattern(`^([^%\x00]|%[HhTtPpacdDsbBnx%])*$`)
)

// values says what may follow each flag that takes a value.
var values = map[string]text.Pattern{
	"-n": number, "--max-count": number, "--skip": number, "-U": number, "--unified": number,
	"--since": anything, "--until": anything, "--after": anything, "--before": anything,
	"--author": anything, "--grep": anything, "-S": anything, "-G": anything,
	"--format": format, "--pretty": format,
	"--date":        text.NewPattern(`^(short|iso|iso-strict|relative|unix)$`),
	"--diff-filter": text.NewPattern(`^[ACDMRTacdmrt]+$`),
	"-L":            text.NewPattern(`^\d+(,[+-]?\d+)?$`),
}

var (
	diffSwitches = []string{
		"-p", "--patch", "--stat", "--numstat", "--shortstat", "--name-only", "--name-status",
		"--summary", "-w", "-M", "--word-diff",
	}
	diffValued  = []string{"-U", "--unified", "--diff-filter"}
	diffDropped = []string{"--no-color", "--color=never", "--no-ext-diff", "--no-textconv"}
)

var grammars = map[string]grammar{
	"status": {dropped: []string{"-s", "--short", "-b", "--branch", "-sb", "--porcelain", "--porcelain=v1", "-u", "-uall", "--untracked-files", "--untracked-files=all"}},
	"log": {
		switches: slices.Concat(diffSwitches, []string{
			"--oneline", "--all", "--graph", "--decorate", "--reverse", "--follow",
			"--merges", "--no-merges", "--first-parent", "--abbrev-commit", "-i",
		}),
		valued: slices.Concat(diffValued, []string{
			"-n", "--max-count", "--skip", "--since", "--until", "--after", "--before",
			"--author", "--grep", "-S", "-G", "--format", "--pretty", "--date",
		}),
		dropped: diffDropped,
	},
	"diff": {switches: slices.Concat(diffSwitches, []string{"--cached", "--staged"}), valued: diffValued, dropped: diffDropped},
	"show": {
		switches: slices.Concat(diffSwitches, []string{"--oneline", "-s", "--no-patch"}),
		valued:   slices.Concat(diffValued, []string{"--format", "--pretty", "--date"}),
		dropped:  diffDropped,
	},
	"blame": {switches: []string{"-w", "-s", "-e"}, valued: []string{"-L", "--date"}},
	"ls-files": {
		switches: []string{"-c", "--cached", "-o", "--others", "-d", "--deleted"},
		dropped:  []string{"--exclude-standard"},
	},
}

// split parts arguments into flags, each one word with its value, and other words.
func (g grammar) split(args []string) (flags, words []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		case slices.Contains(g.dropped, arg):
		case slices.Contains(g.switches, arg):
			flags = append(flags, arg)
		default:
			name, value := cutFlag(arg)
			if !slices.Contains(g.valued, name) {
				return nil, nil, fmt.Errorf("the flag %q is not available; %s", arg, g.offer())
			}
			if arg == name && i+1 < len(args) {
				i++
				value = args[i]
			}
			if !values[name]().MatchString(value) {
				return nil, nil, fmt.Errorf("%s cannot take the value %q; it must match %s", name, value, values[name]())
			}
			if strings.HasPrefix(name, "--") {
				name += "="
			}
			flags = append(flags, name+value)
		}
	}
	return flags, words, nil
}

// cutFlag parts "--name=value", "-Xvalue", and "-5", which means "-n5".
func cutFlag(arg string) (name, value string) {
	switch {
	case strings.HasPrefix(arg, "--"):
		name, value, _ = strings.Cut(arg, "=")
		return name, value
	case number().MatchString(arg[1:]):
		return "-n", arg[1:]
	}
	end := min(2, len(arg))
	return arg[:end], arg[end:]
}

func (g grammar) offer() string {
	flags := slices.Concat(g.switches, g.valued)
	if len(flags) == 0 {
		return "give only paths"
	}
	return "use only " + strings.Join(flags, " ")
}
