package sandbox

import (
	"strings"
	"testing"
)

func TestEachComplaintHasItsCure(t *testing.T) {
	const noNamespace = "bwrap: No permissions to create a new namespace, likely because the kernel does not allow it"
	for _, c := range []struct {
		complaint   string
		host        host
		cause, cure string
	}{
		{"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", host{appArmor: true}, "AppArmor", "profile bwrap /usr/bin/bwrap flags=(unconfined)"},
		{"bwrap: setting up uid map: Permission denied", host{appArmor: true}, "AppArmor", "apparmor_parser -r"},
		{noNamespace, host{container: true, appArmor: true}, "container", "seccomp=unconfined"},
		{"bwrap: Can't mount proc on /newroot/proc: Operation not permitted", host{container: true}, "container", "systempaths=unconfined"},
		{noNamespace, host{switchOff: "kernel.unprivileged_userns_clone"}, "turned off", "kernel.unprivileged_userns_clone=1"},
		{"bwrap: Creating new namespace failed: ENOSPC", host{switchOff: "user.max_user_namespaces"}, "turned off", "=15000"},
		{noNamespace, host{}, "refuses a user namespace", "any other sandbox"},
		{"bwrap: Can't find source path /x\x1b[2J", host{appArmor: true}, "source path /x<U+001B>", "mend"},
		{"", host{}, "without a word", "mend"},
	} {
		if got := explain(c.complaint, c.host); !strings.Contains(got.Cause, c.cause) || !strings.Contains(got.Cure, c.cure) {
			t.Errorf("%q on %+v: %v", c.complaint, c.host, got)
		}
	}
}

func TestVersions(t *testing.T) {
	for banner, want := range map[string]string{
		"bubblewrap 0.3.1\n": "refused", "bubblewrap 0.6.1\n": "plain", "": "refused", "bubblewrap 0.8.0\n": "plain", "bubblewrap 0.11.0\n": "overlays", "bubblewrap 1.0\n": "overlays",
	} {
		found, err := readVersion("/usr/bin/bwrap", banner)
		got := map[bool]string{true: "overlays", false: "plain"}[found.overlays]
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%q is %s, want %s", banner, got, want)
		}
	}
}

func TestBlame(t *testing.T) {
	for output, need := range map[string]string{
		"Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is it running?":                                "Docker",
		`go: example.com/x@v1.0.0: Get "https://example.com": dial tcp: lookup example.com on [::1]:53: connection refused`: "the network",
		"npm error code EAI_AGAIN":                                                           "the network",
		"warning: spurious network error: [6] Couldn't resolve host name":                    "the network",
		`psql: error: connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed`: "a server on this machine, such as a database, by its Unix socket",
		"Error: connect ECONNREFUSED 127.0.0.1:6379":                                         "a server on this machine",
		"fatal: Unable to create '/src/.git/index.lock': Read-only file system":              "to write in .git",
		"--- FAIL: TestTotal (0.00s)\n    total_test.go:9: got 3, want 4":                    "",
		"cat: missing.txt: No such file or directory":                                        "",
		"ModuleNotFoundError: No module named 'left_pad'":                                    "",
	} {
		obstacle, blamed := new(Box).Blame(Result{}, output)
		if blamed != (need != "") || !strings.HasPrefix(obstacle.Need, need) {
			t.Errorf("%q: blamed on %q, want %q", output, obstacle.Need, need)
		}
	}
}
