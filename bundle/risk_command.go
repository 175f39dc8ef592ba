package bundle

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"

	"ultraplan/plan/sys/secret"
)

// These patterns read install notes and rules as well as commands, and neither
// need be valid shell, so nothing here parses. They warn; agent/permit judges.
const (
	downloader = `\b(curl|wget|iwr|irm|Invoke-WebRequest)\b`
	runner     = `\b((ba|z|da|k|fi)?sh|python[\d.]*|node|perl|ruby|php|iex|eval|source)\b`
)

var (
	downloadAndRun = text.NewPattern(downloader + `.*\|\s*((\S*/)?(sudo|env)\s+(\S+\s+)*?)?(\S*/)?` + runner +
		`|` + runner + `.*(\$\(|<\(|` + "`" + `)\s*` + downloader)
	packageRunner = text.NewPattern(`\b(` + strings.Join(code.PackageRunners, "|") + `)((?:[ \t]+-\S*)*)[ \t]+['"]?([^\s'"-][^\s'"]*)`)
	pinned        = text.NewPattern(`.(@|==)v?\d+\.\d+\.\d+|#[0-9a-f]{40}`)
)

// multiTools are no launchers, yet some further words make each run any program.
var multiTools = []string{
	"eval", "find", "ssh", "git", "make", "go", "go run", "cargo", "docker", "docker run", "docker exec", "npm", "npm install",
	"pnpm", "yarn", "uv", "poetry", "pip", "pip install", "deno run", "bun run",
}

func commandRisks(command string) []string { return append(downloadRisks(command), disguise(command)) }

// actionRisk says that a command deploys, migrates or destroys, or is "".
func actionRisk(command string) string {
	if risk := plan.CommandRisk(command); risk != "" {
		return risk + ": " + text.Clip(text.Command(command), 80)
	}
	return ""
}

// downloadRisks names the ways in which a command runs code that nobody has seen yet.
func downloadRisks(command string) (reasons []string) {
	if downloadAndRun().MatchString(command) {
		reasons = append(reasons, "runs a script straight from the network, unread")
	}
	for _, match := range packageRunner().FindAllStringSubmatch(command, -1) {
		// Without -y, npx and npm prefer the project's own copy of a package.
		flags, name := strings.Fields(match[2]), strings.TrimSuffix(match[3], ":*")
		saysYes := slices.Contains(flags, "-y") || slices.Contains(flags, "--yes")
		fetches := !strings.HasPrefix(match[1], "np") || saysYes || strings.HasSuffix(name, "@latest")
		if fetches && !pinned().MatchString(match[2]+" "+name) {
			reasons = append(reasons, "is unpinned: "+match[1]+" runs whatever version of "+name+" is newest")
		}
	}
	return reasons
}

func serverRisks(root string, command []string) []string {
	if len(command) == 0 {
		return nil
	}
	line := strings.Join(command, " ")
	// With no terminal to ask on, npx installs as if -y were given.
	if command[0] == "npx" {
		line = "npx -y" + line[len("npx"):]
	}
	reasons := append(commandRisks(line), pathRisks(root, command[1:])...)
	if code.IsInterpreter(path.Base(command[0])) && len(command) > 1 && slices.Contains([]string{"-c", "-e", "-lc", "--eval"}, command[1]) {
		reasons = append(reasons, "hands a script to "+command[0]+"; read it in full")
	}
	if strings.Contains(line, withheld) {
		reasons = append(reasons, "has "+withheld+" where your settings hold a secret; edit it before use")
	}
	return reasons
}

// pathRisks looks at the arguments of a command.
func pathRisks(root string, arguments []string) (reasons []string) {
	for _, argument := range arguments {
		if _, value, ok := strings.Cut(argument, "="); ok {
			argument = value
		}
		argument = strings.Trim(argument, `"'<>`)
		if strings.ContainsAny(argument, " \n") || strings.HasPrefix(argument, "/dev/null") {
			continue
		}
		if outside(root, argument) {
			reasons = append(reasons, "names "+argument+", outside the repository")
		}
		if aimsAtSecrets(argument) {
			reasons = append(reasons, "names "+argument+", where secrets are kept")
		}
	}
	return reasons
}

// outside reports whether a path, which may be a glob, can lead out of root.
func outside(root, name string) bool {
	home, _ := os.UserHomeDir() // without one, ~ leads to the top
	_, inside := disk.Within(root, disk.Locate(disk.Tilde(name), root, cmp.Or(home, "/")))
	return !inside
}

var secretFolders = append([]string{"secrets"}, secret.Folders...)

// aimsAtSecrets reports whether a path or a glob aims at secrets.
func aimsAtSecrets(name string) bool {
	return secret.IsFile(strings.TrimRight(name, "*")) ||
		slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(secretFolders, part) })
}

// breadthRisk says how a Bash rule's pattern allows more than one job, or "".
func breadthRisk(pattern string) string {
	fixed, after, wild := strings.Cut(pattern, "*")
	if !wild || strings.Trim(after, "* ") != "" {
		return ""
	}
	words := strings.Fields(strings.TrimSuffix(fixed, ":"))
	if len(words) == 0 {
		return "allows all of Bash: any command runs without asking"
	}
	words[0] = path.Base(words[0])
	bare := strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") }), " ")
	nodeChecks := bare == "node" && (slices.Contains(words, "--test") || slices.Contains(words, "--check"))
	oneJob := slices.Contains(words, "--version") || nodeChecks
	launch, launches := code.ReadLaunch(words)
	runsAny := (launches && launch.Length == len(words)) || slices.Contains(multiTools, bare)
	switch {
	case code.IsInterpreter(bare) && !oneJob:
		return "allows a whole interpreter: " + bare + " can run any code"
	case runsAny && !oneJob:
		return "allows all of " + bare + ", which can run any program"
	case len(words) == 1 && strings.HasSuffix(fixed, "="):
		return "allows any command that follows the variable"
	case bare == "curl" || bare == "wget":
		return "allows " + bare + " to any address, which can send your files away"
	case bare == "rm":
		return "allows deleting any file"
	}
	return ""
}
