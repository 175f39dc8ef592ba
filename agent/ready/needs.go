package ready

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// dependencyFile matches the names of the files that say what is installed.
var dependencyFile = text.NewPattern(`^(package\.json|pnpm-workspace\.yaml|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Gemfile|` +
	`composer\.json|mix\.exs|go\.(mod|sum)|Cargo\.toml|.*[.-]lock(b|\.json|\.yaml)?)$`)

// MergeChangesDependencies reports whether the merge that is under way brings another manifest or lock file.
func MergeChangesDependencies(ctx context.Context, tree *repo.Repo) bool {
	staged, _ := tree.Inert().Run(ctx, "", "diff-index", "--cached", "--name-only", "-z", "HEAD") // the merge itself reports a broken git
	return tree.Merging() && slices.ContainsFunc(repo.Records(staged), func(file string) bool { return dependencyFile().MatchString(path.Base(file)) })
}

// LacksNodeModules reports whether a project names packages, and none is installed in it or above it.
func LacksNodeModules(root string) bool {
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	_ = json.Unmarshal([]byte(read(filepath.Join(root, "package.json"))), &manifest) // then it names none
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if disk.Exists(dir+"/node_modules") || disk.Exists(dir+"/.pnp.cjs") {
			return false
		}
	}
	return len(manifest.Dependencies)+len(manifest.DevDependencies) > 0
}

var missingProgram = text.NewPattern(`(?m)([\w./+-]+): (?:command not found|not found|No such file or directory)$|: No module named ([\w.]+)$`)

// MissingProgram gives a program that a command itself names, and that its output says is not installed, or "".
// A script of the project's is none, since an edit can make that.
func MissingProgram(command, output string) string {
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) })
	for _, match := range missingProgram().FindAllStringSubmatch(output, -1) {
		name := match[1] + match[2]
		ofEnvironment := strings.Contains(name, "venv/bin/") || strings.Contains(name, "node_modules/.bin/")
		onPath := !strings.Contains(name, "/") && strings.HasSuffix(match[0], "not found")
		isRunner := slices.Contains([]string{"pytest", "mypy", "ruff", "tox", "nox"}, match[2])
		if slices.Contains(words, name) && (ofEnvironment || onPath || isRunner) {
			return name
		}
	}
	return ""
}

// usualPorts are those of the servers that tests name without one.
var usualPorts = map[string]int{
	"postgres": 5432, "psycopg": 5432, `"pg"`: 5432,
	"redis": 6379, "mysql": 3306, "mariadb": 3306, "mongo": 27017, "memcache": 11211, "rabbitmq": 5672,
}

// serverFiles are where a project says which servers its tests need.
var serverFiles = strings.Fields(`*compose*.y*ml .github/workflows/*.y*ml .env.test* .env.example conftest.py tests/conftest.py
	package.json go.mod pyproject.toml requirements*.txt`)

var namedPort = text.NewPattern(`(?im)(?:localhost|127\.0\.0\.1|port|^\s*- )[^\d\n]{0,20}(\d{4,5})\b`)

// LinesWith gives the lines of a project's code and .env files that hold one of some ports. It searches all of it.
func LinesWith(ctx context.Context, project *repo.Repo, ports []int) string {
	var numbers string
	for _, port := range ports {
		numbers += strconv.Itoa(port) + "\n"
	}
	lines, _ := project.Inert().Run(ctx, numbers, "grep", "-hIwF", "--untracked", "-f", "-", "--", ":!*.md") // without git there are none
	return lines + strings.Join(environ.InFiles(project.Root), "\n")
}

// NamedPorts gives those of some ports that a project's files or a test's output name, by their number or by their server.
func NamedPorts(root, output string, among []int) (ports []int) {
	for _, name := range glob(root, serverFiles...) {
		output += "\n" + read(filepath.Join(root, name))
	}
	for _, match := range namedPort().FindAllStringSubmatch(output, -1) {
		port, _ := strconv.Atoi(match[1])
		ports = append(ports, port)
	}
	for server, port := range usualPorts {
		if strings.Contains(strings.ToLower(output), server) {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.DeleteFunc(slices.Compact(ports), func(port int) bool { return !slices.Contains(among, port) })
}
