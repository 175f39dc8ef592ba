package sandbox

import (
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Obstacle is something in a failed command's output that looks like the sandbox's doing. It is a guess.
type Obstacle struct {
	// Need completes "it may need …".
	Need string `json:"need"`
	// Line is the line of output that suggests it, safe to print.
	Line string `json:"line"`
}

// String is a sentence without its full stop.
func (o Obstacle) String() string {
	return "this looks like the sandbox's doing: it may need " + o.Need + " (" + o.Line + ")"
}

// signs are the words in which common programs complain, the more telling first.
var signs = []struct {
	need    string
	pattern text.Pattern
}{
	{"Docker", text.NewPattern(`(?i)docker daemon|docker\.sock|podman\.sock|docker environment|docker host`)},
	{"to write in .git", text.NewPattern(`(?i)(\.git/|index\.lock|config file).*read-only file system|insufficient permission for adding an object`)},
	{"to write outside the work tree, or a protected file", text.NewPattern(`(?i)read-only file system|\bEROFS\b`)},
	{"to move or delete a protected file, or a folder that holds one", text.NewPattern(`(?i)device or resource busy|\bEBUSY\b|\bEXDEV\b|invalid cross-device link`)},
	{"the network", text.NewPattern(`(?i)network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|\bENOTFOUND\b|` +
		`(could not|couldn't|unable to|failed to) resolve host|failure in name resolution|name or service not known|` +
		`dial (tcp|udp):? lookup|no such host|UnknownHostException|failed to lookup address|proxyconnect tcp`)},
	{"a server on this machine, such as a database", text.NewPattern(`(?i)connection refused|\bECONNREFUSED\b|` +
		`\.s\.PGSQL\.|mysqld?\.sock|(could not|couldn't|failed to|can't) connect to (server|local|127\.|redis)`)},
	{"a user namespace, as browsers and containers do", text.NewPattern(`(?i)no usable sandbox|new namespace|unshare failed`)},
	{"sudo", text.NewPattern(`"no new privileges" flag|sudo: .*(must be owned by uid 0|setuid)`)},
}

var (
	cannotOpen   = text.NewPattern(`(?i)permission denied|\bEACCES\b|no such file|\bENOENT\b|not found|cannot find|unsupported file type`)
	mentionsPath = text.NewPattern(`[\w.~@+/-]*[./][\w.~@+/-]+`)
)

// Blame looks through the output of a command that failed in the box for a sign that the box was the cause.
func (b *Box) Blame(output string) (Obstacle, bool) {
	lines := strings.Split(output, "\n")
	quote := func(line string) string { return text.Clip(text.Line(line), 200) }
	for _, sign := range signs {
		for _, line := range lines {
			if sign.pattern().MatchString(line) {
				return Obstacle{Need: sign.need, Line: quote(line)}, true
			}
		}
	}
	mounts := b.latest.Load()
	for _, line := range lines {
		if mounts == nil || !cannotOpen().MatchString(line) {
			continue
		}
		for _, path := range mentionsPath().FindAllString(line, -1) {
			if b.keepsFrom(*mounts, strings.TrimRight(path, ".")) {
				return Obstacle{Need: "a hidden file", Line: quote(line)}, true
			}
		}
	}
	return Obstacle{}, false
}

// keepsFrom reports whether a path, as a message spells it, exists and is out of a command's sight.
func (b *Box) keepsFrom(mounts view, path string) bool {
	path = disk.Locate(path, b.spec.Tree, b.spec.Env.Home())
	m, place := mounts.at(path)
	return exists(path) && (m.access == hidden || (m.access == private && place != path))
}
