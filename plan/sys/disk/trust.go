package disk

import (
	"fmt"
	"os"
	"path/filepath"

	"ultraplan/plan/sys/text"
)

// Trust is the user's own record of what they agreed to. A clone or a pull can
// write anything into a repository, so a claim found there counts only if it is
// recorded here as well, for the same absolute path.
type Trust struct{ folder Folder }

// Claim is a kind of thing that Trust records.
type Claim string

// The claims, each with what it is about.
const (
	Approval       Claim = "approval"        // a plan
	Confirmation   Claim = "confirmation"    // a bundle
	AddedFolder    Claim = "folder"          // a folder that agents may read
	Conversation   Claim = "conversation"    // an agent's conversation
	ProjectSetting Claim = "project-setting" // "use" or "ignore", and the digest of a file's choice of account
	Authorship     Claim = "authorship"      // the id or hash of something that this user's run wrote
	Execution      Claim = "execution"       // the id of an execution, or another event that no journal may supply
)

// UserState is the user's state folder: ultraplan in XDG_STATE_HOME or ~/.local/state.
func UserState() (Folder, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Folder{}, fmt.Errorf("no folder for your own state: %w; set HOME or XDG_STATE_HOME", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	return At(filepath.Join(base, "ultraplan")), nil
}

// NewTrust keeps its record in a state folder.
func NewTrust(state Folder) Trust { return Trust{folder: state.Sub("trust")} }

// Executions is the folder for the copies of executions' records.
func (t Trust) Executions() Folder { return t.folder.Sub("executions") }

// Record notes a claim about the folder at dir.
func (t Trust) Record(dir string, claim Claim, value string) error {
	entry := trustEntry(dir, claim, value)
	if err := t.folder.Write(text.Hash(entry), []byte(entry)); err != nil {
		return fmt.Errorf("record the %s in your state folder: %w; XDG_STATE_HOME can name another", claim, err)
	}
	return nil
}

// Holds reports whether the claim was recorded for the folder at dir.
func (t Trust) Holds(dir string, claim Claim, value string) bool {
	return t.folder.Exists(text.Hash(trustEntry(dir, claim, value)))
}

// Revoke forgets a claim.
func (t Trust) Revoke(dir string, claim Claim, value string) error {
	return t.folder.Remove(text.Hash(trustEntry(dir, claim, value)))
}

func trustEntry(dir string, claim Claim, value string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return fmt.Sprintf("%s %q %q\n", claim, dir, value)
}
