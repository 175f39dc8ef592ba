package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

var (
	// programs are those by which a code span or a line is seen to be a command.
	programs = text.Set(`go gofmt gotestsum golangci-lint staticcheck make cmake ctest ninja meson bazel task just mage mise
		npm npx pnpm yarn bun bunx deno node tsc tsx eslint prettier biome jest vitest playwright turbo nx ng
		python python3 pytest tox nox uv uvx poetry pip ruff mypy pyright hatch pdm alembic uvicorn cargo rustc
		mvn gradle dotnet swift xcodebuild flutter dart mix iex rake bundle rspec rubocop ruby rails php composer phpunit
		zig cabal stack sbt java docker docker-compose kubectl helm terraform git gh jj curl wget ssh psql sqlite3 openspec
		bash sh zsh cd test grep rg diff cmp cat ls rm mkdir cp mv touch chmod sed awk jq wc find env timeout source export
		shellcheck echo printf true false exit sleep ultraplan`)
	// bare are the programs that are a whole command with no argument.
	bare       = text.Set(`make gotestsum pytest tox nox tsc jest vitest rspec rubocop ctest ninja phpunit mypy pyright`)
	assignment = text.NewPattern(`^(?:\w+=(?:"[^"]*"|'[^']*'|\S*)\s+)+`)
	// blank is a part of a command that its reader is to fill in.
	blank  = text.NewPattern(`(?:^|[\s=/:])<[A-Za-z][\w .|/-]*[\w]>|(?:^|\s)(?:\.\.\.|…)(?:\s|$)|\bYOUR_[A-Z]+|\bpath/to/|\s\[[a-z][\w -]*\](?:\s|$)|/\{\w+\}`)
	quoted = text.NewPattern(`"[^"]*"|'[^']*'`)
	// address is a URL, or a variable that names a host or a deployment.
	address  = text.NewPattern(`\b[a-z][a-z+]*://(?:[^\s/@]*@)?[^\s/"']+|(?:\b(?:\w+_|PG)?(?:HOST|ADDR|SERVER)=|--host[= ])["']?[\w.-]+(?:[\s"']|:\d|$)|\b(?:ENV|STAGE)=(?:staging|prod)`)
	loopback = text.NewPattern(`\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?:[:/\s"']|$)|\[::1\]`)

	carrier      = wording(`^<carrier> `)
	checks       = wording(`^<check>(?: |$)`)
	checker      = wording(`^<checker>(?: |$)`)
	harmless     = wording(`^<harmless>(?: |$)`)
	search       = wording(`^<search> `)
	server       = wording(`^<server>(?: |$)`)
	application  = wording(`^<application>(?: |$)`)
	client       = wording(`^<client> `)
	remote       = wording(`^<remote>(?: |$)`)
	namesHost    = wording(`^(?:curl|wget|http|grpcurl|wscat) |^(?:psql|pg_\w+|mysql\w*|redis-\w+|mongo\w*) (?:.* )?(?:-h|--host|\$)`)
	chore        = wording(`^<chore>(?: |$)`)
	formatter    = wording(`^<formatter>(?: |$)`)
	onlyCompares = wording(`(?i:check|lint|verify|diff)|-(?:-test|-dry-run|-set-exit-if-changed|-list-different|[ln])(?: |$)`)
	rehearsal    = wording(`^<rehearsal>(?: |$)`)
	chosenTests  = wording(`^<chosen-tests>$`)
	runsGoals    = wording(`^<runs-goals>`)
	hazards      = []struct {
		call phrasing
		risk string
	}{
		{wording(`^<destructive>(?: |$)`), "deletes or discards data"},
		{wording(`^<migration>(?: |$)`), "migrates data or rewrites code"},
		{wording(`^<deploy>(?: |$)`), deploys},
	}
)

const deploys = "deploys or publishes"

// isCommand reports whether s begins as a shell command does.
func isCommand(s string) bool {
	program, args, _ := strings.Cut(assignment().ReplaceAllString(strings.TrimLeft(s, "(! "), ""), " ")
	if strings.HasPrefix(program, "#") || (IsSource(program) && !strings.HasSuffix(program, ".sh") && args == "") {
		return false
	}
	isKnown := programs[program] && (args != "" || bare[program])
	isFolder := strings.HasSuffix(program, "...") || strings.HasSuffix(program, "/")
	isLocal := strings.HasPrefix(program, "./") && !isFolder && !dataExtensions[extensionOf(program)]
	folder := path.Base(path.Dir(program))
	return isKnown || isLocal || folder == "bin" || folder == ".bin" || strings.HasSuffix(program, ".sh")
}

// hasBlank reports whether a command has a part to be filled in.
func hasBlank(script string) bool {
	return blank().MatchString(quoted().ReplaceAllString(script, `""`))
}

// nature is what is known of a piece of shell from its text.
type nature struct {
	parses bool
	// check is set if it tests, builds or lints, and does nothing else.
	check bool
	// endless is set if it starts a server or a console, and waits for it.
	endless bool
	// application is set if it runs the project's own program, which may be either.
	application bool
	// needsServer is set if it makes a request of this machine, and remote if of another.
	needsServer, remote bool
	// search is set if it ends in a search, which succeeds by finding something.
	search bool
	// chore is set if it installs, commits or rewrites something.
	chore bool
	risk  string
}

// maxCall bounds how much of one call is compared with the tables.
const maxCall = 300

func examine(script string) (n nature) {
	file, err := code.ParseShell(script)
	if err != nil {
		return n
	}
	n.parses = true
	other := false
	for i, top := range file.Stmts {
		// A server in the background is there for the lines after it.
		beside := top.Background && i+1 < len(file.Stmts)
		fed := fedCalls(top)
		for node := range syntax.Preorder(top) {
			if assign, ok := node.(*syntax.Assign); ok {
				n.remote = n.remote || namesOtherMachine(script[assign.Pos().Offset():assign.End().Offset()])
			}
			if to, ok := node.(*syntax.Redirect); ok && (to.Op == syntax.RdrOut || to.Op == syntax.AppOut) {
				n.chore = n.chore || IsSource(to.Word.Lit()) || strings.HasPrefix(path.Base("/"+to.Word.Lit()), ".")
			}
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				continue
			}
			words := code.Words(script, call)
			line, bounded := plainCall(words)
			n.search = search.matches(line) && !top.Negated
			if harmless.matches(line) {
				continue
			}
			waits := !bounded && !beside
			n.risk = cmp.Or(n.risk, riskOf(line))
			n.endless = n.endless || (waits && server.matches(line) && !fed[call])
			n.application = n.application || (waits && application.matches(line))
			isCheck := checks.matches(line)
			n.needsServer = n.needsServer || client.matches(line) || (!isCheck && loopback().MatchString(line))
			n.remote = n.remote || reachesOut(line)
			n.chore = n.chore || words[0] == "sudo" || isChore(line)
			n.check, other = n.check || isCheck, other || !isCheck
		}
	}
	n.check = n.check && !other && !n.search && !n.endless && !n.remote && !n.chore && n.risk == ""
	return n
}

func isChore(call string) bool {
	rewrites := formatter.matches(call) && !onlyCompares.matches(call)
	return rewrites || (chore.matches(call) && !strings.HasPrefix(call, "mvn"))
}

func reachesOut(call string) bool {
	unknownHost := namesHost.matches(call) && !loopback().MatchString(call)
	return unknownHost || remote.matches(call) || namesOtherMachine(call) || riskOf(call) == deploys
}

func namesOtherMachine(words string) bool {
	return slices.ContainsFunc(address().FindAllString(words, -1), func(url string) bool { return !loopback().MatchString(url) })
}

// fedCalls are the calls whose input is a pipe or a file, and which are therefore no console.
func fedCalls(top *syntax.Stmt) map[syntax.Command]bool {
	fed := map[syntax.Command]bool{}
	for node := range syntax.Preorder(top) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			fed[node.Y.Cmd] = node.Op == syntax.Pipe
		case *syntax.Stmt:
			fed[node.Cmd] = fed[node.Cmd] || slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool {
				return r.Op == syntax.RdrIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
			})
		}
	}
	return fed
}

// plainCall is a call without its launchers and its program's folder. bounded is set if timeout ends it.
func plainCall(words []string) (line string, bounded bool) {
	for {
		command, through := code.Command(words, code.Surroundings)
		if len(command) == 0 {
			command = words
		}
		bounded = bounded || slices.Contains(through, "timeout")
		program, rest, _ := strings.Cut(text.Clip(strings.Join(command, " "), maxCall), " ")
		if strings.HasSuffix(program, ".sh") && strings.Contains(program, "test") {
			program = strings.ReplaceAll(program, "/", "-") // the folder tells what it is
		}
		line = strings.TrimSpace(path.Base(program) + " " + rest)
		m := carrier.find(line)
		if m == nil {
			return line, bounded
		}
		words = strings.Split(line[m[1]:], " ")
	}
}

func riskOf(call string) string {
	for _, hazard := range hazards {
		if hazard.call.matches(call) && !onlyTries(call) {
			return hazard.risk
		}
	}
	return ""
}

// onlyTries reports whether a call is a rehearsal or a test of what it names.
func onlyTries(call string) bool {
	return rehearsal.matches(call) || checker.matches(call) || (chosenTests.matches(call) && !runsGoals.matches(call))
}

// CommandRisk says what a command does that a verification should not, as in
// "deploys or publishes". It is "" if nothing of the kind is known.
func CommandRisk(script string) string { return examine(script).risk }

// IsCheck reports whether a command tests, builds or lints, and does nothing else.
func IsCheck(script string) bool { return examine(script).check }

// firstCall is the call that a statement begins with, or nil.
func firstCall(stmt *syntax.Stmt) *syntax.CallExpr {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return cmd
	case *syntax.BinaryCmd:
		return firstCall(cmd.X)
	}
	return nil
}

// effect is what a statement leaves behind for those after it.
type effect struct{ moves, sets bool }

var setters = strings.Fields("source . set unset shopt trap alias umask ulimit eval read exec nvm conda")

func effectOf(stmt *syntax.Stmt) (e effect) {
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.Stmt:
			e.sets = e.sets || node.Background
		case *syntax.DeclClause, *syntax.FuncDecl:
			e.sets = true
		case *syntax.CallExpr:
			if len(node.Args) == 0 || slices.Contains(setters, node.Args[0].Lit()) {
				e.sets = true
			} else if program := node.Args[0].Lit(); program == "cd" || program == "pushd" || program == "popd" {
				e.moves = true
			}
		}
		return true
	})
	return e
}

// hasOwnFolder reports whether a statement has the form "cd web && npm test".
func hasOwnFolder(stmt *syntax.Stmt) bool {
	call := firstCall(stmt)
	if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); !ok || (chain.Op == syntax.OrStmt && chain.X.Cmd == call) {
		return false
	}
	if call == nil || len(call.Args) != 2 || call.Args[0].Lit() != "cd" {
		return false
	}
	folder := call.Args[1].Lit()
	return !strings.HasPrefix(folder, "..") && folder != "-"
}

// readsStatus reports whether a statement looks at $?, and so judges the one before it.
func readsStatus(stmt *syntax.Stmt) bool {
	for node := range syntax.Preorder(stmt) {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil && param.Param.Value == "?" {
			// To print the status is not to judge it.
			call := firstCall(stmt)
			return call == nil || len(call.Args) == 0 || call.Args[0].Lit() != "echo"
		}
	}
	return false
}
