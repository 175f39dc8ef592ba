package permit

import (
	"os"
	"path"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/text"
)

// runner is a command that tests, builds or lints, whatever ordinary arguments follow it.
type runner struct {
	// unusual are the options that name another program to run, or that rewrite source files.
	unusual string
	// goals means that a further word is another goal, such as deploy, unless it is one of these options' value.
	goals  bool
	valued string
}

var (
	goRunner    = runner{unusual: "-exec -toolexec -vettool -ldflags -gccgoflags -compiler -fix"}
	cargoRunner = runner{unusual: "--config -Z --fix"}
	nodeRunner  = runner{unusual: "--script-shell --node-options --userconfig --prefix --fix --write"}
	javaRunner  = runner{unusual: "-I --init-script -s --settings", goals: true, valued: "--tests -pl -P -x"}
	linter      = runner{unusual: "--fix --fix-only --unsafe-fixes --add-noqa --write --apply --install-types"}
)

// runnerStems are by the words with which a command starts, in the spelling of canonical.
var runnerStems = map[string]runner{
	"go test": goRunner, "go build": goRunner, "go vet": goRunner, "golangci-lint run": linter, "staticcheck": {},
	"cargo test": cargoRunner, "cargo build": cargoRunner, "cargo check": cargoRunner, "cargo clippy": cargoRunner,
	"cargo nextest run": cargoRunner, "cargo fmt --check": {}, "cargo fmt -- --check": {}, "cargo fmt --all -- --check": {},
	"node --test":  {unusual: "-e --eval -p --print -r --require --import --loader --experimental-loader --run"},
	"node --check": {unusual: "-e --eval -p --print -r --require --import --loader --experimental-loader --run"},
	"npm test":     nodeRunner, "pnpm test": nodeRunner, "yarn test": nodeRunner, "bun test": {unusual: "--preload"}, "deno test": {},
	"jest": {}, "vitest": {}, "mocha": {}, "playwright test": {}, "tsc": {}, "eslint": linter,
	"pytest": {unusual: "--basetemp --pdbcls"}, "python -m unittest": {}, "python manage.py test": {},
	"python -m py_compile": {}, "python -m compileall": {}, "ruff check": linter, "mypy": linter, "flake8": {}, "pyright": {},
	"mvn test": javaRunner, "./mvnw test": javaRunner, "gradle test": javaRunner, "./gradlew test": javaRunner,
	"dotnet test": {}, "dotnet build": {}, "mix test": {}, "mix compile": {}, "swift test": {}, "swift build": {},
	"bundle exec rspec": {}, "vendor/bin/phpunit": {}, "dart test": {}, "flutter test": {},
	"ctest": {unusual: "-S --script --build-and-test --test-command"}, "meson test": {unusual: "--wrapper"},
}

// packageScript matches the scripts of a package.json that are named for testing, building or linting.
var packageScript = text.NewPattern(`^(npm|pnpm|yarn|bun) run (test|build|lint|typecheck|type-check|check)(:[\w:-]+)?$`)

// runnerOf finds the runner with which a command starts.
func runnerOf(words []string) (stem string, r runner, ok bool) {
	const longest = 5
	for n := min(len(words), longest); n > 0; n-- {
		stem = strings.Join(words[:n], " ")
		if known, ok := runnerStems[stem]; ok {
			return stem, known, true
		}
		if packageScript().MatchString(stem) {
			return stem, nodeRunner, true
		}
	}
	return "", runner{}, false
}

// ordinary reports whether a runner's arguments keep to what it is for.
func (r runner) ordinary(args []word) bool {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg.value, "=")
		unusual := func(option string) bool {
			takesJoinedValue := len(option) == 2 && option[1] < 'a'
			joined := takesJoinedValue && strings.HasPrefix(name, option)
			return name == option || name == "-"+option || joined
		}
		isValue := i > 0 && slices.Contains(strings.Fields(r.valued), args[i-1].value)
		isGoal := r.goals && !arg.isFlag() && !isValue
		if !arg.known || isGoal || slices.ContainsFunc(strings.Fields(r.unusual), unusual) {
			return false
		}
	}
	return true
}

// allowsCommand finds the allow rule for a command. With Options.Runners, a rule that is a
// runner and :* is for its ordinary arguments alone, and any rule holds for the usual spellings.
func (s *script) allowsCommand(c command) (entry, bool) {
	if !s.options.Runners {
		return s.first(Allow, c.allowedBy)
	}
	plain := c.canonical(s.installed)
	stem, _, _ := runnerOf(values(plain.args))
	unusual := s.unusual(c)
	return s.first(Allow, func(e entry) bool {
		tooNarrow := unusual && e.text.Open && e.text.Stem == stem
		return !tooNarrow && (c.allowedBy(e) || plain.allowedBy(e))
	})
}

// unusual reports whether a command is a runner with more than its ordinary arguments.
func (s *script) unusual(c command) bool {
	args := c.canonical(s.installed).args
	stem, r, isRunner := runnerOf(values(args))
	return s.options.Runners && isRunner && !r.ordinary(args[len(strings.Fields(stem)):])
}

// installed reports whether a path from the repository's root, or from where a command runs, exists.
func (s *script) installed(at folders, name string) bool {
	return slices.ContainsFunc(append(folders{s.at.Root}, at...), func(dir string) bool {
		_, err := os.Stat(path.Join(dir, name))
		return err == nil
	})
}

var (
	localProgram = text.NewPattern(`^(\./)?(\.?venv/bin|node_modules/\.bin)/([\w.-]+)$`)
	python       = text.NewPattern(`^python(3(\.\d+)?)?$`)
	pythonTools  = []string{"pytest", "ruff", "black", "isort", "mypy", "flake8"}
)

// canonical takes off the ways of reaching a project's own tool: `.venv/bin/python3 -m pytest`,
// `uv run pytest` and `pytest` are one command. npx counts only where it has nothing to download.
func (c command) canonical(installed func(folders, string) bool) command {
	if !allKnown(c.args[:min(len(c.args), 2)]) {
		return c
	}
	args := withoutPacing(withoutWorkspaceOptions(c.args))
	starts := func(words ...string) bool {
		return len(args) > len(words) && slices.Equal(values(args[:len(words)]), words)
	}
	local := func(i int) bool {
		return args[i].known && installed(c.at, "node_modules/.bin/"+path.Base(args[i].value))
	}
	switch {
	case starts("uv", "run") && installed(c.at, "uv.lock"), starts("poetry", "run"), starts("pnpm", "exec") && args[2].known && (local(2) || nodeTools[args[2].value]):
		args = args[2:]
	case starts("npx") && !strings.Contains(args[1].value, "/") && local(1):
		args = args[1:]
	case (starts("pnpm") || starts("yarn")) && nodeTools[args[1].value]:
		args = args[1:]
	case starts("."):
		args[0] = literal("source")
	}
	if match := localProgram().FindStringSubmatch(args[0].value); match != nil {
		args[0] = literal(match[3])
	}
	if python().MatchString(args[0].value) {
		args[0] = literal("python")
	}
	manager := args[0].value
	runIsOptional := starts("pnpm") || starts("yarn")
	switch {
	case starts("python", "-m") && slices.Contains(pythonTools, args[2].value):
		args = args[2:]
	case starts(manager, "run") && args[2].value == "test" && slices.Contains([]string{"npm", "pnpm", "yarn"}, manager):
		args = slices.Delete(args, 1, 2)
	case (manager == "npm" || manager == "pnpm") && starts(manager) && args[1].value == "t":
		args[1] = literal("test")
	case runIsOptional && args[1].value != "test" && packageScript().MatchString(manager+" run "+args[1].value):
		args = slices.Insert(args, 1, literal("run"))
	}
	c.args = args
	return c
}

// RunnerRules gives a rule for each test runner, build or lint command in shell text,
// which under Options.Runners allows it with its ordinary arguments.
func RunnerRules(shellCommand string) []string {
	nowhere := NewPolicy(agent.Rules{}, Places{})
	var rules []string
	for _, c := range nowhere.try(shellCommand).commands {
		words := values(c.canonical(func(folders, string) bool { return true }).args)
		if stem, _, ok := runnerOf(words); ok && !slices.Contains(rules, grant.Spell(grant.Bash, stem+":*").Raw) {
			rules = append(rules, grant.Spell(grant.Bash, stem+":*").Raw)
		}
	}
	return rules
}
