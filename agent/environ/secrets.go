package environ

import (
	"path/filepath"
	"slices"
	"sync"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// MaskIn is for all that comes from the work in a folder. It knows the secrets of its .env files too.
func MaskIn(dir string, env Env) Mask { return SecretsIn(dir, env).Mask() }

// Secrets follows those of the work in a folder, as its files change. It is safe for concurrent use.
type Secrets struct {
	dir string

	mu    sync.Mutex
	known Env
	mask  Mask // of known, from the first call on
}

// SecretsIn starts from those outside the folder, and reads none of its files yet.
func SecretsIn(dir string, env Env) *Secrets {
	known := slices.Concat(inMainCheckout(dir), inGitsSettings(dir, env), env)
	return &Secrets{dir: dir, known: known}
}

// Mask knows those that the files have now, and all that they had at an earlier call.
func (s *Secrets) Mask() Mask { return s.MaskWith(InFiles(s.dir)) }

// MaskWith knows some variables from now on, and reads no file.
func (s *Secrets) MaskWith(env Env) Mask {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := slices.DeleteFunc(env, func(entry string) bool { return slices.Contains(s.known, entry) })
	if len(added) > 0 || s.mask.values == nil {
		s.known = append(added, s.known...)
		s.mask = NewMask(s.known)
	}
	return s.mask
}

// inMainCheckout gives, for a linked worktree, the variables of the .env files that git did not bring along.
func inMainCheckout(dir string) Env {
	if main := repo.Identity(dir); main != dir {
		return InFiles(main)
	}
	return nil
}

// gitSecret finds the value of a setting such as github.token or sendemail.smtpPass, or the login in a header.
var gitSecret = text.NewPattern(`(?im)^\s*[\w-]*(?:token|pass|password|secret)\s*=\s*"?([^\s"]+)|\b(?:bearer|basic) +([^\s"]+)`)

// inGitsSettings gives the secrets of the files that git needs, and that no sandbox hides.
func inGitsSettings(dir string, env Env) (found Env) {
	for _, name := range []string{
		filepath.Join(env.Home(), ".gitconfig"), filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "git", "config"),
		filepath.Join(repo.Identity(dir), ".git", "config"),
	} {
		file, _ := text.ReadFile(name, 1<<20) // most people lack some
		for _, match := range gitSecret().FindAllStringSubmatch(file.Text, -1) {
			found = append(found, "password="+match[1]+match[2])
		}
	}
	return found
}
