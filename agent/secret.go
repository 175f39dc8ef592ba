package agent

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// SecretFiles are the base names, as globs in lower case, of files that no planning agent may read.
var SecretFiles = []string{
	".env*", "*.env", ".netrc", ".pgpass", ".pypirc", ".npmrc", ".git-credentials",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
	"*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
}

// SecretTemplates match SecretFiles, but by custom hold no secret.
var SecretTemplates = []string{".env.example", ".env.sample", ".env.template"}

// IsSecretFile reports whether a file is named like a secret.
func IsSecretFile(name string) bool {
	base := strings.ToLower(path.Base(filepath.ToSlash(name)))
	if slices.Contains(SecretTemplates, base) {
		return false
	}
	return slices.ContainsFunc(SecretFiles, func(glob string) bool {
		matched, _ := path.Match(glob, base)
		return matched
	})
}
