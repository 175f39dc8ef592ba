package environ

import (
	"slices"
	"sync"

	"ultraplan/plan/sys/repo"
)

// MaskIn is for all that comes from the work in a folder. It knows the secrets of its .env files too.
func MaskIn(dir string, env Env) Mask { return SecretsIn(dir, env).mask }

// Secrets follows those of the work in a folder, as its files change. It is safe for concurrent use.
type Secrets struct {
	dir string

	mu    sync.Mutex
	known Env
	mask  Mask
}

// SecretsIn starts from those that MaskIn knows.
func SecretsIn(dir string, env Env) *Secrets {
	known := slices.Concat(InFiles(dir), inMainCheckout(dir), env)
	return &Secrets{dir: dir, known: known, mask: NewMask(known)}
}

// Mask knows those that the files have now, and all that they had at an earlier call.
func (s *Secrets) Mask() Mask { return s.MaskWith(InFiles(s.dir)) }

// MaskWith knows some variables from now on, and reads no file.
func (s *Secrets) MaskWith(env Env) Mask {
	s.mu.Lock()
	defer s.mu.Unlock()
	if added := slices.DeleteFunc(env, func(entry string) bool { return slices.Contains(s.known, entry) }); len(added) > 0 {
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
