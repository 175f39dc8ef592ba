package environ

import (
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	// assignment ends an unquoted value at a space, unless it is a list of settings, as a connection string is.
	assignment = text.NewPattern(`(?m)^\s*(#[# \t]*)?(?:export\s+)?(\w+)(?:\s*=|: )[ \t]*(?:"((?:[^"\\]|\\(?s:.))*)"|'((?:'\\''|[^'])*)'|` +
		`\x60([^\x60]*)\x60|([^\s=]+=[^\s=]\S*(?:[ \t]+[^\s#]\S*)*|\S*))`)
	// exported finds a line that exports variables, and nextVariable what comes before each but its first.
	exported     = text.NewPattern(`(?m)^\s*export\s+(?:\w+=(?:"[^"\n]*"|'[^'\n]*'|[^\s"']*)[ \t]+)+\w+=`)
	nextVariable = text.NewPattern(`[ \t]+(\w+=)`)
	nextExport   = text.NewPattern(`(?:;|&&)[ \t]*export[ \t]+`)
	escape       = text.NewPattern(`\\(\W)`)
	// fallback finds what stands in for a variable that is not set, as in ${PASSWORD:-value}.
	fallback = text.NewPattern(`\$\{\w+:?[-=]([^}]*)\}`)
	// login finds a token or a password in .npmrc, .pypirc or .netrc, the last field of a line of .pgpass, or a line of a key.
	login = text.NewPattern(`(?im)(?:_auth(?:Token)?|password)[ \t]*[=: \t][ \t]*["']?([^\s"'$][^\s"']*)|^(?:[^:\n]+:){4}(.+)$|^([a-z0-9+/]{8,}=*)$`)
)

// Assigned gives the variables of some secret files, which are named from a folder, and the secrets that are commented out there.
// What is secret in one that is no .env file stands as a variable that is named like a secret.
func Assigned(dir string, files []string) (env Env) {
	for _, name := range files {
		file, _ := text.ReadFile(filepath.Join(dir, name), 1<<20)
		isPublic := strings.Contains(file.Text, "-----BEGIN ") && !strings.Contains(file.Text, "PRIVATE KEY")
		switch {
		case strings.Contains(filepath.Base(name), ".env"):
			env = append(env, inEnvFile(file.Text)...)
		case !isPublic:
			for _, match := range login().FindAllStringSubmatch(file.Text, -1) {
				env = append(env, "password="+match[1]+match[2]+match[3])
			}
		}
	}
	return env
}

// inEnvFile gives a value with escapes both as it is written and as a shell reads it.
func inEnvFile(content string) (env Env) {
	content = nextExport().ReplaceAllString(content, "\nexport ")
	oneALine := exported().ReplaceAllStringFunc(content, func(line string) string { return nextVariable().ReplaceAllString(line, "\n$1") })
	for _, match := range assignment().FindAllStringSubmatch(oneALine, -1) {
		name, value := match[2], fallback().ReplaceAllString(strings.Join(match[3:], ""), "$1")
		isCommentedOut := match[1] != ""
		if isCommentedOut && !IsSecret(name) && len(passwordsIn(value)) == 0 {
			continue
		}
		env = append(env, name+"="+value)
		if bare, endsStatement := strings.CutSuffix(value, ";"); endsStatement {
			env = append(env, name+"="+bare)
		}
		if unescaped := escape().ReplaceAllString(strings.ReplaceAll(value, `'\''`, "'"), "$1"); unescaped != value {
			env = append(env, name+"="+unescaped)
		}
	}
	return env
}
