// Command dist builds the release archives and their checksums. It runs at the
// top of the checkout:
//
//	go run ./tui/internal/dist FOLDER OS/ARCH...
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ultraplan/tui/cli"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("no targets; give a folder and then each OS/ARCH, as in: dist linux/amd64")
	}
	out, targets := args[0], args[1:]
	rel, err := describe()
	if err != nil {
		return err
	}
	shared, err := sharedFiles(cli.Commands(), rel)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, target := range targets {
		binary, err := build(target, rel)
		if err != nil {
			return err
		}
		name := "ultraplan_" + rel.version + "_" + strings.ReplaceAll(target, "/", "_")
		data, err := archive(name, rel.date, append([]entry{{"bin/ultraplan", 0o755, binary}}, shared...))
		if err != nil {
			return err
		}
		path := filepath.Join(out, name+".tar.gz")
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// release is what is being packaged. All of it comes from the commit, so the
// same commit and Go version give the same bytes.
type release struct {
	version string // a tag, or else a short commit id
	commit  string
	date    time.Time
}

func describe() (release, error) {
	version, err := exec.Command("git", "describe", "--tags", "--match=v*", "--always", "--dirty").Output()
	if err != nil {
		return release{}, fmt.Errorf("git describe: %w; packages are built from a git checkout", err)
	}
	last, err := exec.Command("git", "log", "-n1", "--no-show-signature", "--format=%H %ct").Output()
	if err != nil {
		return release{}, fmt.Errorf("git log: %w", err)
	}
	commit, date, _ := strings.Cut(strings.TrimSpace(string(last)), " ")
	seconds, err := strconv.ParseInt(date, 10, 64)
	return release{strings.TrimSpace(string(version)), commit, time.Unix(seconds, 0).UTC()}, err
}

// stamp is what --version tells.
func (r release) stamp() string {
	version, dirty := strings.CutSuffix(r.version, "-dirty")
	if !strings.HasPrefix(version, "v") {
		version = "dev"
	}
	stamp := fmt.Sprintf("%s, commit %.12s", version, r.commit)
	if dirty {
		stamp += " with changes"
	}
	return stamp
}

func build(target string, rel release) ([]byte, error) {
	system, architecture, ok := strings.Cut(target, "/")
	if !ok {
		return nil, fmt.Errorf("target %q has no slash; write it as linux/amd64", target)
	}
	dir, err := os.MkdirTemp("", "ultraplan-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "ultraplan")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", binary,
		"-ldflags", "-s -w -X 'ultraplan/tui/cli.packaged="+rel.stamp()+"'", ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("go build for %s: %w", target, err)
	}
	return os.ReadFile(binary)
}
