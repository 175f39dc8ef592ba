package sandbox

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"ultraplan/agent/process"
	"ultraplan/plan/sys/disk"
)

// RuntimePackage is the release of sandbox-runtime that the tests run.
const RuntimePackage = "@anthropic-ai/sandbox-runtime@0.0.84"

// sandboxRuntime launches with srt, which has Seatbelt on macOS and bubblewrap on Linux. It can
// allow and deny paths, but put nothing in their place.
type sandboxRuntime struct{ path, version string }

func findRuntime(spec Spec) (launcher, error) {
	path := findProgram(spec, "srt")
	if path == "" {
		return nil, &Unavailable{Cause: "srt is not on PATH", Cure: "run: npm install -g " + RuntimePackage, Missing: true}
	}
	var manifest struct{ Version string }
	content, _ := os.ReadFile(filepath.Join(path, "..", "..", "package.json")) // a shim has none beside it
	_ = json.Unmarshal(content, &manifest)                                     // the version is only shown
	return sandboxRuntime{path: path, version: manifest.Version}, nil
}

func (r sandboxRuntime) abilities() Abilities {
	mac := runtime.GOOS == "darwin"
	return Abilities{Launcher: Runtime, Path: r.path, Version: r.version, ClosesSockets: mac || closesSockets(), SharesLoopback: mac}
}

// runtimeSettings is srt's settings file. Its own proxy is allowed no host: ours is the way out.
type runtimeSettings struct {
	Network struct {
		AllowedDomains      []string `json:"allowedDomains"`
		DeniedDomains       []string `json:"deniedDomains"`
		AllowLocalBinding   bool     `json:"allowLocalBinding"`
		AllowUnixSockets    []string `json:"allowUnixSockets"`
		AllowAllUnixSockets bool     `json:"allowAllUnixSockets"`
	} `json:"network"`
	Filesystem struct {
		DenyRead   literalPaths `json:"denyRead"`
		AllowRead  literalPaths `json:"allowRead"`
		AllowWrite literalPaths `json:"allowWrite"`
		DenyWrite  literalPaths `json:"denyWrite"`
	} `json:"filesystem"`
	AllowPty bool `json:"allowPty"`
	// AllowTrustService lets Go programs on macOS check a certificate.
	AllowTrustService bool `json:"enableWeakerNetworkIsolation"`
}

// literalPaths are never taken for patterns.
type literalPaths []string

func (paths literalPaths) MarshalJSON() ([]byte, error) {
	type entry struct {
		Path    string `json:"path"`
		Literal bool   `json:"literal"`
	}
	entries := []entry{}
	for _, path := range paths {
		entries = append(entries, entry{Path: path, Literal: true})
	}
	return json.Marshal(entries)
}

// settingsFor spells a view for srt on a system, as runtime.GOOS names it.
func settingsFor(mounts view, o order, system string) runtimeSettings {
	s := runtimeSettings{AllowPty: true, AllowTrustService: o.proxied}
	s.Network.AllowedDomains, s.Network.DeniedDomains = []string{}, []string{}
	s.Network.AllowLocalBinding = !o.noLoopback
	// On Linux srt can only forbid all sockets, a test's own too. Our first process closes the host's.
	s.Network.AllowAllUnixSockets = system == "linux"
	s.Network.AllowUnixSockets = []string{}
	files := &s.Filesystem
	for _, path := range slices.Sorted(maps.Keys(mounts)) {
		outer, _ := mounts.at(filepath.Dir(path))
		switch mounts[path].access {
		case writable:
			files.AllowRead = append(files.AllowRead, path)
			files.AllowWrite = append(files.AllowWrite, path)
			s.Network.AllowUnixSockets = append(s.Network.AllowUnixSockets, path)
		case readOnly:
			if outer.access == writable {
				files.DenyWrite = append(files.DenyWrite, path)
			} else {
				files.AllowRead = append(files.AllowRead, path)
			}
		case link:
			if mounts.shows(disk.Resolve(path)) {
				files.AllowRead = append(files.AllowRead, path)
			}
		default:
			files.DenyRead = append(files.DenyRead, path)
			if outer.access == writable {
				files.DenyWrite = append(files.DenyWrite, path)
			}
		}
	}
	return s
}

func (r sandboxRuntime) command(b *Box, mounts view, o order) (process.Command, error) {
	settings, err := json.Marshal(settingsFor(mounts, o, runtime.GOOS))
	if err != nil {
		return process.Command{}, err
	}
	file := o.file + ".json"
	if err := os.WriteFile(file, settings, 0o600); err != nil {
		return process.Command{}, err
	}
	// It starts in a folder of ours, since on Linux it leaves placeholder files where it starts.
	own := b.scratch.shared(launcherFolder)
	return process.Command{
		Argv: []string{r.path, "--settings", file, "--", b.self, insideArgument, o.file},
		Dir:  own, Env: b.launcherEnv().With("TMPDIR=" + own),
	}, o.write()
}
