package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// entry is a file of an archive, at its place below a prefix such as ~/.local.
type entry struct {
	path string
	mode int64
	data []byte
}

// sharedFiles are the same for every target: the man page and the completions.
func sharedFiles(root *cobra.Command, rel release) ([]entry, error) {
	var bash, zsh, fish bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true))
	return []entry{
		{"share/man/man1/ultraplan.1", 0o644, []byte(manPage(root, rel))},
		{"share/bash-completion/completions/ultraplan", 0o644, bash.Bytes()},
		{"share/zsh/site-functions/_ultraplan", 0o644, zsh.Bytes()},
		{"share/fish/vendor_completions.d/ultraplan.fish", 0o644, fish.Bytes()},
	}, err
}

// archive packs entries into one folder of a tar.gz. It lists no folders, so
// unpacking it into a prefix leaves the modes of those there alone.
func archive(folder string, date time.Time, entries []entry) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	packed := tar.NewWriter(zipped)
	for _, e := range entries {
		header := &tar.Header{Name: folder + "/" + e.path, Mode: e.mode, Size: int64(len(e.data)), ModTime: date}
		if err := packed.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := packed.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(packed.Close(), zipped.Close())
	return out.Bytes(), err
}
