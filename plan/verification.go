package plan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/text"
)

// Verification is how the plan says to prove that the work is done.
type Verification struct {
	// Commands are for a shell at the root, each on its own. Lines holds the plan's line of each.
	Commands []string
	Lines    []int
	// Manual holds the checks that need a person.
	Manual []string
}

var (
	programs = text.Set(`go gofmt golangci-lint staticcheck make cmake ctest ninja meson bazel task just mage
		npm npx pnpm yarn bun bunx deno node tsc tsx eslint biome jest vitest playwright turbo nx
		python python3 pytest tox nox uv uvx poetry pip ruff mypy pyright hatch pdm cargo rustc
		mvn gradle dotnet swift xcodebuild flutter dart mix rake bundle rspec ruby rails php composer phpunit
		zig cabal stack sbt java docker docker-compose kubectl helm terraform git gh jj curl wget
		bash sh zsh cd test grep rg diff cat ls rm mkdir cp mv touch chmod sed find env timeout source
		shellcheck echo printf true false exit sleep ultraplan`)
	shells      = text.Set(`sh bash zsh shell console terminal shell-session`)
	assignment  = text.NewPattern(`^(?:\w+=\S*\s+)+`)
	keepsState  = text.NewPattern(`^(?:cd|export|source|set|pushd|\.) [^&;]*$|^\w+=\S*$|^\w+=["$(]`)
	runVerb     = text.NewPattern(`(?i)\b(?:run|execute|command)[*:\s]*` + "`+ ?$")
	forbids     = text.NewPattern(`(?i)(?:\bnever|\bnot|n't|\bwithout|\binstead of)(?: run| use)? ` + "`+$")
	verifyLabel = text.NewPattern(`^(?:verification|verify)(?: command)?(?::|$)`)
	// sentence tells "make sure that it starts" from "make test".
	sentence = text.NewPattern(`^\S+ (?:sure|to|the|that|a|an|it|with|by|in|on)\s|[a-z]\.$| (?:passes|should|must|succeeds)\b`)
)

// isCommand reports whether s begins as a shell command does.
func isCommand(s string) bool {
	program, args, _ := strings.Cut(assignment().ReplaceAllString(strings.TrimLeft(s, "(! "), ""), " ")
	return programs[program] && (args != "" || program == "make" || program == "pytest" || program == "tox") ||
		strings.HasPrefix(program, "./") && program != "./..." ||
		strings.Contains(program, "bin/") || strings.HasSuffix(program, ".sh")
}

func (s *source) verification(sections []Section) (v Verification) {
	end := 0
	for _, section := range sections {
		if section.Role != VerificationRole || section.Line <= end {
			continue
		}
		end = section.EndLine
		for _, b := range s.within(section.Line+1, end) {
			v.read(b, strings.HasPrefix(b.under.label(), "manual") || strings.HasPrefix(b.label(), "manual"))
		}
	}
	if end > 0 {
		return v
	}
	for i, b := range s.blocks {
		labelled := b.kind == paragraph && verifyLabel().MatchString(b.label())
		follows := b.intro != nil && verifyLabel().MatchString(b.intro.label()) ||
			b.kind == fence && i > 0 && verifyLabel().MatchString(s.blocks[i-1].label())
		if labelled || follows {
			v.read(b, false)
		}
	}
	return v
}

func (v *Verification) add(command string, line int) {
	if command = strings.TrimPrefix(strings.TrimSpace(command), "$ "); command != "" && !slices.Contains(v.Commands, command) {
		v.Commands, v.Lines = append(v.Commands, command), append(v.Lines, line)
	}
}

func (v *Verification) read(b *block, manual bool) {
	text := oneLine(b.text)
	switch {
	case b.kind == fence:
		if !manual && (shells[b.language] || b.language == "" || isCommand(text)) {
			v.readScript(b)
		}
	case b.kind == heading:
	case !manual && v.readInline(b):
	case b.kind == paragraph && text != "" && !strings.HasSuffix(emphasis.Replace(text), ":"):
		v.Manual = append(v.Manual, text)
	}
}

// readInline finds the commands in a paragraph, and reports whether it has any.
func (v *Verification) readInline(b *block) (found bool) {
	for _, span := range b.code {
		before, code := b.text[:span.start-b.start], b.text[span.start-b.start:span.end-b.start]
		lead := before[max(0, len(before)-40):]
		alone := len(b.code) == 1 && strings.Trim(oneLine(b.text), "` .") == strings.Trim(oneLine(code), "` .") && (strings.Contains(code, " ") || !hasExtension(code))
		introduced := runVerb().MatchString(lead) && !strings.Contains(code, "(") && !hasExtension(code)
		if (isCommand(strings.TrimPrefix(code, "$ ")) || alone || introduced) && !forbids().MatchString(lead) {
			v.add(strings.ReplaceAll(code, "\n", " "), b.line+strings.Count(before, "\n"))
			found = true
		}
	}
	if len(b.code) > 0 {
		return found
	}
	for i, line := range strings.Split(b.text, "\n") {
		line = strings.TrimPrefix(oneLine(line), "$ ")
		if (isCommand(line) || programs[line]) && !sentence().MatchString(line) {
			v.add(line, b.line+i)
			found = true
		}
	}
	return found
}

// readScript splits a code block into commands. They stay one command where an
// earlier one, such as cd, sets the scene for those after it.
func (v *Verification) readScript(b *block) {
	script := withoutOutput(b.text)
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		v.add(script, b.line)
		return
	}
	var commands []string
	for _, stmt := range file.Stmts {
		commands = append(commands, strings.TrimSuffix(script[stmt.Pos().Offset():min(len(script), int(stmt.End().Offset()))], ";"))
	}
	switch {
	case strings.Contains(script, "<<") || slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool { return s.Background }):
		v.add("set -e\n"+script, b.line)
	case slices.ContainsFunc(commands, keepsState().MatchString):
		for i, stmt := range file.Stmts {
			if _, chained := stmt.Cmd.(*syntax.BinaryCmd); chained && strings.Contains(commands[i], "||") {
				commands[i] = "{ " + commands[i] + "; }"
			}
		}
		v.add(strings.Join(commands, " && "), b.line)
	default:
		for i, command := range commands {
			v.add(command, b.line+int(file.Stmts[i].Pos().Line())-1)
		}
	}
}

// withoutOutput keeps, of a transcript with prompts, only what was typed.
func withoutOutput(script string) string {
	if !strings.HasPrefix(script, "$ ") && !strings.Contains(script, "\n$ ") {
		return script
	}
	lines := strings.Split(script, "\n")
	for i, line := range lines {
		if typed, ok := strings.CutPrefix(line, "$ "); ok {
			lines[i] = typed
		} else if i == 0 || !strings.HasSuffix(lines[i-1], `\`) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
