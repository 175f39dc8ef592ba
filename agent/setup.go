package agent

// Setup is what an agent's own files and settings mean for this program. It starts nothing.
type Setup interface {
	// ProjectSettings reads the files by which a repository can choose the account, from
	// Access.Root down to Access.Launch.
	ProjectSettings(access Access) ([]ProjectSetting, error)
	// Restrictions reads what its settings ask about or deny, only in the folders of access.
	Restrictions(access Access) (Restrictions, error)
	// Caveats says where it holds rules otherwise than they read, a sentence each.
	Caveats(rules Rules) []string
	// RecordName is the file in the bundle folder dir in which a session saves the settings
	// that it enforces, or empty if the mode has none.
	RecordName(mode Mode, dir string) string
	// Extensions says where a user keeps skills and MCP servers for it. It reads nothing.
	Extensions() Extensions
	// KeyVariables names the variables from which the user's own settings take a key.
	KeyVariables() []string
}

// Restrictions are what an agent's own settings keep from it.
type Restrictions struct {
	Rules                // to ask and to deny
	SandboxDemand string // as in Access
}
