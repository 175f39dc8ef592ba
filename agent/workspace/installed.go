package workspace

import (
	"os"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/environ"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
)

// Installed lists the skills and MCP servers that the user has for any agent, all switched off.
func Installed(root string) bundle.Bundle {
	env := os.Environ()
	return bundle.Installed(root, driver.Extensions(env), bundle.Mask{Hide: environ.NewMask(env).Text, Mark: environ.Masked})
}

// Records are the files that an execution by any agent would write in a bundle's folder.
func Records(folder disk.Folder) []string { return driver.RecordNames(folder.Path(""), agent.Execute) }
