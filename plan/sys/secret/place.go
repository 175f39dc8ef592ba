package secret

import (
	"path/filepath"
	"slices"
	"strings"
)

// Folders are the names of folders that hold keys, wherever they are.
var Folders = []string{".ssh", ".aws", ".gnupg", ".kube", ".docker"}

// homePlaces are the files and folders, from a user's home, in which programs keep logins and conversations.
var homePlaces = strings.Fields(`.azure .password-store .vault-token .terraform.d
	.claude.json .claude/.credentials.json .claude/settings.json .claude/projects .codex .cache/ultraplan/codex
	.config/opencode .local/share/opencode .local/share/keyrings library/keychains
	.config/gh .config/gcloud .config/git/credentials .cargo/credentials .cargo/credentials.toml
	.m2/settings.xml .gradle/gradle.properties .gem/credentials .bash_history .zsh_history`)

// systemPlaces show the machine's processes, devices and passwords.
var systemPlaces = []string{"/proc", "/sys", "/dev", "/run/secrets", "/etc/shadow", "/etc/ssh"}

func places(home string) []string {
	all := slices.Clone(systemPlaces)
	for _, place := range slices.Concat(Folders, homePlaces) {
		if home != "" {
			all = append(all, spelling(filepath.Join(home, place)))
		}
	}
	return all
}

func spelling(path string) string { return strings.ToLower(filepath.ToSlash(path)) }

func under(path, place string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(place, "/")+"/")
}

// IsPlace reports whether a clean absolute path is, or lies in, a place where secrets are kept.
func IsPlace(home, path string) bool {
	path = spelling(path)
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return slices.Contains(Folders, name) }) ||
		slices.ContainsFunc(places(home), func(place string) bool { return under(path, place) })
}

// HoldsPlace reports whether such a place lies, or would lie, in a folder.
func HoldsPlace(home, dir string) bool {
	return slices.ContainsFunc(places(home), func(place string) bool { return under(place, spelling(dir)) })
}
