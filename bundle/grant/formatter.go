package grant

// Formatter is a program that changes nothing but the files that it is given, as long as it has no option but those listed.
type Formatter struct {
	Options string
	Valued  string // options that take the next word
	// Writes are the options without which it only prints, and Checks those with which it does.
	Writes, Checks string
}

// Formatters are those that a Format rule may name.
var Formatters = map[string]Formatter{
	"gofmt":        {Options: "-l -d -s -e", Writes: "-w"},
	"gofumpt":      {Options: "-l -d -e -extra", Writes: "-w"},
	"goimports":    {Options: "-l -d -e", Valued: "-local", Writes: "-w"},
	"go fmt":       {},
	"rustfmt":      {Options: "-q --quiet -l", Valued: "--edition", Checks: "--check"},
	"prettier":     {Options: "-c --check -l --list-different -u --ignore-unknown", Valued: "--log-level", Writes: "-w --write"},
	"biome format": {Writes: "--write"},
	"ruff format":  {Options: "-q --quiet", Checks: "--check --diff"},
	"black":        {Options: "-q --quiet", Valued: "-l --line-length", Checks: "--check --diff"},
	"isort":        {Options: "-q --quiet", Valued: "--profile", Checks: "-c --check --check-only --diff"},
	"clang-format": {Options: "-n --dry-run --Werror", Writes: "-i"},
	"mix format":   {Checks: "--check-formatted"},
	"deno fmt":     {Options: "-q --quiet", Checks: "--check"},
	"dart format":  {},
	"zig fmt":      {Checks: "--check"},
}

// FormatRule allows a formatter, such as "gofmt" or "ruff format", on the files that may be edited.
func FormatRule(name string) string { return Spell(Format, name).Raw }

func isFormatter(name string) bool {
	_, known := Formatters[name]
	return known
}
