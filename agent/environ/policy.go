package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	everyday = []string{
		"HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	}
	// versionManagers are what a shim needs to find the program that it stands for.
	versionManagers = []string{
		"MISE_*", "ASDF_*", "VOLTA_*", "NVM_*", "FNM_*", "NODENV_*", "PROTO_*", "AQUA_*", "PKGX_*", "N_PREFIX",
		"BUN_INSTALL", "PNPM_HOME", "NIX_LD", "NIX_LD_LIBRARY_PATH", "NIX_SSL_CERT_FILE",
	}
	secretName = text.NewPattern(`(?i)SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|AUTHORIZATION|(TOKEN|APIKEY)(_|$)|` +
		`(^|_|-)(KEYS?|PAT|PASS|AUTH|COOKIE|DSN|WEBHOOK|JWT|HEADERS)(_|$)|_PWD$|(?-i:[a-z]Key$)`)
	// harmless names look like secrets, but tools break without them.
	harmless = []string{"SSH_AUTH_SOCK", "GIT_CONFIG_KEY_*", "PASSWORD_STORE_DIR"}
)

// IsSecret reports whether a variable or a header is named like a secret.
func IsSecret(name string) bool { return secretName().MatchString(name) && !matches(name, harmless) }

// keyList is the variable that names, with commas between, those that hold an agent's key.
const keyList = "ULTRAPLAN_WITHHELD"

// Withhold makes secrets of these variables, whatever they are called, for this process and those that it starts.
func Withhold(names []string) {
	if len(names) > 0 {
		_ = os.Setenv(keyList, strings.Join(names, ",")) // it is a valid name
	}
}

// secrets gives the test of whether one of its variables is a secret.
func (e Env) secrets() func(name string) bool {
	keys := strings.Split(e.Get(keyList), ",")
	return func(name string) bool { return IsSecret(name) || slices.Contains(keys, name) }
}

// Minimal keeps what any program needs (home, language, proxy, certificates, version
// managers, the absolute part of PATH) and the variables that match a pattern.
func (e Env) Minimal(patterns ...string) Env {
	kept := e.where(func(name string) bool {
		return matches(name, everyday) || matches(name, patterns) || (matches(name, versionManagers) && !IsSecret(name))
	})
	return kept.With("PATH=" + strings.Join(e.SearchPath(), string(filepath.ListSeparator)))
}

// WithoutSecrets is an environment less its secrets, other than those that pass names.
func WithoutSecrets(env Env, pass []string) Env {
	isSecret := env.secrets()
	return env.where(func(name string) bool { return !isSecret(name) || matches(name, pass) })
}

// DirectLoopback keeps loopback out of the user's proxy. Neither agent does so by
// itself, and they differ on which spelling of the variable wins.
func (e Env) DirectLoopback() Env {
	var hosts []string
	for host := range strings.SplitSeq(e.Get("no_proxy")+","+e.Get("NO_PROXY")+",127.0.0.1,localhost", ",") {
		if host = strings.TrimSpace(host); host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if slices.Contains(hosts, "*") {
		hosts = []string{"*"} // it means "every host" only when it stands alone
	}
	list := strings.Join(hosts, ",")
	return e.With("NO_PROXY="+list, "no_proxy="+list)
}
