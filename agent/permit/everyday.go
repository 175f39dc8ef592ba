package permit

import (
	"path"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file knows the everyday forms of a project's commands, which hold under Options.Runners.

// workspaceOptions choose among the packages of a workspace, or make a run quieter. The value is whether one takes a word.
var workspaceOptions = map[string]map[string]bool{
	"pnpm": {
		"--filter": true, "-F": true, "-r": false, "--recursive": false, "-w": false, "--workspace-root": false,
		"--parallel": false, "--stream": false, "--if-present": false, "--no-bail": false, "-s": false, "--silent": false,
	},
	"npm":  {"-w": true, "--workspace": true, "--workspaces": false, "-ws": false, "--if-present": false, "-s": false, "--silent": false},
	"yarn": {"workspace": true, "-s": false, "--silent": false},
}

// withoutWorkspaceOptions takes off the words between a package manager and its subcommand that only choose among the project's packages.
func withoutWorkspaceOptions(args []word) []word {
	manager, rest := args[0].value, args[1:]
	for len(rest) > 1 && allKnown(rest[:2]) {
		name, _, joined := strings.Cut(rest[0].value, "=")
		takesWord, known := workspaceOptions[manager][name]
		if manager == "pnpm" && (name == "-C" || name == "--dir") && !joined {
			takesWord, known = true, plainFolder().MatchString(rest[1].value)
		}
		if !known {
			break
		}
		rest = rest[1:]
		if takesWord && !joined {
			rest = rest[1:]
		}
	}
	plain := append([]word{args[0]}, rest...)
	// They move the command to another folder, so only what names no file to change may lose them.
	if len(rest) == 0 || !allKnown(rest[:min(len(rest), 2)]) || !movable().MatchString(strings.Join(values(rest), " ")) {
		return args
	}
	return plain
}

// withoutPacing is a copy of a command, less the options right after `make` or `npm run` that only make it quicker or quieter.
func withoutPacing(args []word) []word {
	args = slices.Clone(args)
	for at := 1; at < min(len(args), 3); {
		if allKnown(args[:at+1]) && pacing().MatchString(strings.Join(values(args[:at+1]), " ")) {
			args = slices.Delete(args, at, at+1)
		} else {
			at++
		}
	}
	return args
}

var (
	pacing = text.NewPattern(`^(make (-j\d+|-[sk])|(npm|pnpm|yarn) run (-s|--silent))$`)
	// plainFolder matches a path that leads down from the present folder.
	plainFolder = text.NewPattern(`^(\./)?\w[\w@-]*(/\w[\w@-]*)*/?$`)
	// movable matches the start of a package manager's arguments that test, build, lint or list.
	movable = text.NewPattern(`^(run |exec )?(test|build|lint|typecheck|type-check|check|tsc|jest|vitest|mocha|eslint|ls|list|why)\b`)
	// nodeTools are the programs that pnpm and yarn run by their bare names, as in `pnpm tsc`.
	nodeTools = text.Set("tsc jest vitest mocha eslint prettier")
	// inquiry matches the commands that only say which version a tool has, or what is installed.
	inquiry = text.NewPattern(`^((node|npm|pnpm|yarn|bun|deno|tsc) (-v|--version)|(python|pip3?|uv|pytest|cargo|rustc|ruby|git|make) --version|` +
		`go version|java --?version|pip3? (list|freeze)|(npm|pnpm) (ls|list|why)( (-r|--depth[= ]\d+|@?[a-z][\w./-]*))*)$`)
)

// everyday judges a command that needs no rule of its own: an inquiry, or a mkdir for files that may be edited.
func (s *script) everyday(c command) (Decision, bool) {
	if !s.options.Runners || len(c.variables) > 0 || !allKnown(c.args) {
		return Decision{}, false
	}
	plain := c.canonical(s.installed)
	if inquiry().MatchString(strings.Join(values(plain.args), " ")) {
		return free("it only says what is installed"), true
	}
	folders := slices.DeleteFunc(slices.Clone(c.args[1:]), func(w word) bool { return w.value == "-p" })
	if c.args[0].value != "mkdir" || slices.ContainsFunc(folders, word.isFlag) {
		return Decision{}, false
	}
	for _, w := range folders {
		files, known := locateAll(w, c.at)
		if !known || slices.ContainsFunc(files, func(f file) bool { return !s.inside(f) || !s.mayEditIn(f.real) }) {
			return Decision{}, false
		}
	}
	return free("it makes a folder for files that may be edited"), true
}

// mayEditIn reports whether an allow rule is about a file in a folder.
func (s *script) mayEditIn(dir string) bool {
	_, allowed := s.first(Allow, func(e entry) bool {
		below := func(p grant.PathPattern) bool {
			_, inside := disk.Within(dir, p.Base)
			return inside
		}
		return e.Tool == grant.Edit && (e.reaches(path.Join(dir, "file")) || slices.ContainsFunc(e.paths, below))
	})
	return allowed
}
