package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// Obstacle is something in a failed command's output that looks like the sandbox's doing. It is a guess.
type Obstacle struct {
	// Need completes "it may need …".
	Need string
	// Line is the line of output that suggests it, safe to print.
	Line string
	// Openings are those that might let the command pass. A file is named by its absolute path.
	Openings []string
	// Cure, unless empty, is what the user must do, since neither an opening nor an edit helps.
	Cure string
}

// String is a sentence without its full stop.
func (o Obstacle) String() string {
	return "this looks like the sandbox's doing: it may need " + o.Need + " (" + o.Line + ")"
}

// The needs that an opening can meet.
const (
	needsNetwork = "the network"
	NeedsServer  = "a server on this machine, such as a database"
	needsFile    = "a hidden file"
)

const goOutside = "it needs Docker, sudo or a user namespace, which the sandbox has not; verify outside it, with O or --verify-outside"

// signs are the words in which common programs complain, the more telling first.
var signs = []struct {
	need, cure string
	pattern    text.Pattern
}{
	{
		"pytest 8", "pytest 7 fails beside a file that sandbox-runtime hides; name the tests' folder in the verification, or use pytest 8",
		text.NewPattern(`is not a file \(isdir=False, exists=True`),
	},
	{"Docker", goOutside, text.NewPattern(`(?i)docker daemon|docker\.sock|podman\.sock|docker environment|docker host`)},
	{"to write in .git", "", text.NewPattern(`(?i)(\.git/|index\.lock|config file).*read-only file system|insufficient permission for adding an object`)},
	{"to write outside the work tree, or a protected file", "", text.NewPattern(`(?i)read-only file system|\bEROFS\b`)},
	{"to move or delete a protected file, or a folder that holds one", "", text.NewPattern(`(?i)device or resource busy|\bEBUSY\b|\bEXDEV\b|invalid cross-device link`)},
	{needsNetwork, "", text.NewPattern(`(?i)network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|\bENOTFOUND\b|` +
		`(could not|couldn't|unable to|failed to) resolve host|failure in name resolution|name or service not known|` +
		`dial (tcp|udp):? lookup|no such host|UnknownHostException|failed to lookup address|proxyconnect tcp`)},
	{
		NeedsServer + ", by its Unix socket",
		"the sandbox hides the database's Unix socket; connect to localhost and name its port with --reach, or verify outside, with O or --verify-outside",
		text.NewPattern(`\.s\.PGSQL\.|mysqld?\.sock`),
	},
	{NeedsServer, "", text.NewPattern(`(?i)connection refused|\bECONNREFUSED\b|(could not|couldn't|failed to|can't) connect to (server|local|127\.|redis)`)},
	{"a user namespace, as browsers and containers do", goOutside, text.NewPattern(`(?i)no usable sandbox|new namespace|unshare failed`)},
	{"sudo", goOutside, text.NewPattern(`"no new privileges" flag|sudo: .*(must be owned by uid 0|setuid)`)},
}

var (
	cannotOpen   = text.NewPattern(`(?i)permission denied|\bEACCES\b|no such file|\bENOENT\b|not found|cannot find|unsupported file type|operation not permitted`)
	mentionsPath = text.NewPattern(`[\w.~@+/-]*[./][\w.~@+/-]+`)
)

// Blame looks through the output of a command that failed in the box for a sign that the box was the cause.
func (b *Box) Blame(result Result, output string) (Obstacle, bool) {
	if len(result.Refused) > 0 {
		return Obstacle{Need: needsNetwork, Line: "the proxy refused " + text.Few(result.Refused), Openings: result.Refused}, true
	}
	lines := strings.Split(output, "\n")
	for _, sign := range signs {
		for _, line := range lines {
			if sign.pattern().MatchString(line) {
				return Obstacle{Need: sign.need, Line: quote(line), Openings: addressesFor(sign.need, output), Cure: sign.cure}, true
			}
		}
	}
	if mounts := b.latest.Load(); mounts != nil {
		return b.blameHidden(*mounts, lines)
	}
	return Obstacle{}, false
}

func quote(line string) string { return text.Clip(text.Line(line), 200) }

var (
	unresolvedHost = text.NewPattern(`(?i)(?:EAI_AGAIN |ENOTFOUND |resolve host(?: address)?:? \W?|: lookup |UnknownHostException: |Pool\(host=')([a-z0-9-]+(?:\.[a-z0-9-]+)+)`)
	loopbackPort   = text.NewPattern(`(?i)(?:(?:localhost|127\.0\.0\.1|::1)\]?(?::|', )|\bport[ =:]+)(\d{2,5})\b`)
	variableName   = text.NewPattern(`(?m)^(?:export )?([A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{5,})=`)
)

// addressesFor finds the hosts that were not resolved, or the named ports on which this machine has a server.
func addressesFor(need, output string) (openings []string) {
	switch need {
	case needsNetwork:
		for _, match := range unresolvedHost().FindAllStringSubmatch(output, -1) {
			if address, err := ParseAddress(match[1]); err == nil {
				openings = append(openings, address.String())
			}
		}
	case NeedsServer:
		listening := ListeningPorts()
		for _, match := range loopbackPort().FindAllStringSubmatch(output, -1) {
			if port, _ := strconv.Atoi(match[1]); slices.Contains(listening, port) {
				openings = append(openings, Loopback(port).String())
			}
		}
	}
	slices.Sort(openings)
	return slices.Compact(openings)
}

// blameHidden looks for a complaint about a file that is out of sight, or for a variable that a hidden file sets.
func (b *Box) blameHidden(mounts view, lines []string) (Obstacle, bool) {
	secrets := b.hiddenSecrets(mounts)
	for _, line := range lines {
		complains := cannotOpen().MatchString(line)
		if !complains && !strings.Contains(line, ".env") {
			continue
		}
		for _, name := range mentionsPath().FindAllString(line, -1) {
			path := disk.Locate(strings.TrimRight(name, "."), b.spec.Tree, b.spec.Env.Home())
			if slices.Contains(secrets, path) {
				return Obstacle{Need: needsFile, Line: quote(line), Openings: []string{path}}, true
			}
			path = disk.Resolve(path) // a link in the tree may lead to what is hidden
			if complains && keepsFrom(mounts, path) {
				return Obstacle{Need: needsFile, Line: quote(line), Cure: b.cureForHidden(path)}, true
			}
		}
	}
	for _, path := range secrets {
		content, _ := os.ReadFile(path) // what cannot be read sets nothing
		for _, match := range variableName().FindAllSubmatch(content, -1) {
			if at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, string(match[1])) }); at >= 0 {
				return Obstacle{Need: needsFile, Line: quote(lines[at]), Openings: []string{path}}, true
			}
		}
	}
	return Obstacle{}, false
}

// cureForHidden is "" for a file in the tree, which a rule hides.
func (b *Box) cureForHidden(path string) string {
	if within(b.spec.Tree, path) {
		return ""
	}
	return "the sandbox hides " + text.Line(path) + "; list its folder in the setting sandbox_read, or verify outside, with O or --verify-outside"
}

// hiddenSecrets lists the tree's files that are hidden only for their names, those meant for tests first.
func (b *Box) hiddenSecrets(mounts view) []string {
	var forTests, others []string
	for _, path := range slices.Sorted(maps.Keys(mounts)) {
		switch {
		case !mounts[path].file, !within(b.spec.Tree, path), !secret.IsFile(path), b.spec.Policy.Denies("Read", path):
		case strings.Contains(filepath.Base(path), "test"):
			forTests = append(forTests, path)
		default:
			others = append(others, path)
		}
	}
	return append(forTests, others...)
}

// keepsFrom reports whether a path exists and is out of a command's sight.
func keepsFrom(mounts view, path string) bool {
	m, place := mounts.at(path)
	return exists(path) && (m.access == hidden || (m.access == private && place != path))
}

func isEnvFile(path string) bool { return strings.Contains(filepath.Base(path), ".env") }
