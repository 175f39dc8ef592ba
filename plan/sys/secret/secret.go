// Package secret knows which files are named like secrets.
package secret

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Names are the base names, as globs in lower case, of files that no planning agent may read.
var Names = []string{
	".env*", "*.env", ".netrc", ".pgpass", ".pypirc", ".npmrc", ".git-credentials",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
	"*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
}

var names = text.Set(strings.Join(Names, " "))

// Templates match Names, but by custom hold no secret.
var Templates = []string{".env.example", ".env.sample", ".env.template"}

// IsFile reports whether a file is named like a secret.
func IsFile(name string) bool {
	base := strings.ToLower(path.Base(filepath.ToSlash(name)))
	fits := names[base] || names["*"+path.Ext(base)] || strings.HasPrefix(base, ".env")
	return fits && !slices.Contains(Templates, base)
}
