package environ

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/text"
)

var (
	everyday = []string{
		"HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
	}
	secretName = text.NewPattern(`(?i)SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(TOKEN|APIKEY)(_|$)|(^|_)(KEYS?|PAT|PASS|AUTH|COOKIE|DSN|WEBHOOK|JWT|HEADERS)(_|$)|_PWD$`)
	// harmless names look like secrets, but tools break without them.
	harmless = []string{"SSH_AUTH_SOCK", "GIT_CONFIG_KEY_*", "PASSWORD_STORE_DIR"}
)

// Minimal keeps what any program needs (home, language, proxy, certificates, the
// absolute part of PATH) and the variables that match a pattern.
func (e Env) Minimal(patterns ...string) Env {
	return e.Only(slices.Concat(everyday, patterns)...).With("PATH=" + strings.Join(e.path(), string(filepath.ListSeparator)))
}

// WithoutSecrets is an environment less the variables named like secrets, other
// than those that pass names.
func WithoutSecrets(environ, pass []string) Env {
	return Env(environ).where(func(name string) bool {
		return !secretName().MatchString(name) || matches(name, harmless) || matches(name, pass)
	})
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
