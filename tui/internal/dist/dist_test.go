package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"ultraplan/tui/cli"
)

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	root := cli.Commands()
	page := manPage(root, release{version: "v1.0.0"})
	for _, cmd := range append(root.Commands(), root) {
		if !cmd.Hidden && cmd.Name() != "help" && !strings.Contains(page, roff(cmd.CommandPath())) {
			t.Errorf("no %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !cmd.Hidden && !flag.Hidden && !strings.Contains(page, roff("--"+flag.Name)) {
				t.Errorf("no --%s of %s", flag.Name, cmd.Name())
			}
		})
	}
	if got, want := roff(".a\n.b -c\\"), "\\&.a\n\\&.b \\-c\\e"; got != want {
		t.Errorf("escaped as %q, want %q", got, want)
	}
}

func TestArchiveKeepsModeAndContent(t *testing.T) {
	data, err := archive("top", time.Unix(1, 0), []entry{{"bin/x", 0o755, []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	files := tar.NewReader(unzipped)
	header, err := files.Next()
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := io.ReadAll(files); header.Name != "top/bin/x" || header.Mode != 0o755 || string(content) != "program" {
		t.Errorf("%+v holds %q", header, content)
	}
}

func TestStamp(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.0":        "v1.2.0, commit 0123456789ab",
		"0123456-dirty": "dev, commit 0123456789ab with changes",
	} {
		if got := (release{version: version, commit: "0123456789abcdef"}).stamp(); got != want {
			t.Errorf("%s: %q, want %q", version, got, want)
		}
	}
}
