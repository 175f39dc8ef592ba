package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/environ"
	"ultraplan/bundle"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
)

// This file opens a bundle by its folder, with no planning behind it.

// BundleFolder is a bundle that has been read, for a workspace to open.
type BundleFolder struct {
	disk.Folder
	review *bundle.Review
}

// ReadBundle writes nothing. With no bundle in the folder, its error is fs.ErrNotExist.
func ReadBundle(folder disk.Folder, trust disk.Trust) (BundleFolder, error) {
	review, err := bundle.Open(folder, trust)
	return BundleFolder{Folder: folder, review: review}, err
}

// CreateBundle writes a new bundle, unconfirmed, in a vacant folder.
func CreateBundle(folder disk.Folder, trust disk.Trust, content bundle.Bundle) (BundleFolder, error) {
	review, err := bundle.Create(folder, trust, content, Records(folder)...)
	return BundleFolder{Folder: folder, review: review}, err
}

// PlannedBundle makes or refreshes the bundle of the repository's plan, which must be approved. It keeps no lease.
func PlannedBundle(ctx context.Context, options Options) (BundleFolder, error) {
	folder := options.Store().Bundle()
	w, err := Open(ctx, options)
	if errors.As(err, new(*journal.Busy)) && folder.Exists(bundle.File) {
		// The process that has the plan keeps its bundle up to date.
		return ReadBundle(folder, options.Trust())
	}
	if err != nil {
		return BundleFolder{}, err
	}
	defer w.Close()
	if err := w.OpenBundle(); err != nil {
		return BundleFolder{}, err
	}
	return BundleFolder{Folder: folder, review: w.Bundle().review}, nil
}

// OpenToExecute takes the lease of a bundle folder, whose plan runs in the root of options.Repo.
func OpenToExecute(ctx context.Context, options Options, read BundleFolder) (*Workspace, error) {
	place := journal.Place{Folder: read.Folder, Trust: options.Trust()}
	if err := upgrade(ctx, place.Folder, options.UserState); err != nil {
		return nil, err
	}
	w, err := newWorkspace(ctx, options, place.Open)
	if errors.As(err, new(*journal.Busy)) {
		return nil, fmt.Errorf("the plan in %s is being executed in another terminal; go there, or quit that one first", place.Folder.Path(""))
	}
	if err != nil {
		return nil, err
	}
	w.adoptBundle(read.review)
	w.closeWithLease()
	return w, nil
}

// OpenToReview gives a workspace that can change a bundle and Discover. It takes no lease, and executes nothing.
func OpenToReview(ctx context.Context, options Options, read BundleFolder) *Workspace {
	w := OpenToDiscover(ctx, options)
	b := w.adoptBundle(read.review)
	w.followers.Go(func() { b.watch(w.Context()) })
	return w
}

// Installed lists the skills and MCP servers that the user has for any agent, all switched off.
func Installed(root string) bundle.Bundle {
	env := os.Environ()
	return bundle.Installed(root, driver.Extensions(env), bundle.Mask{Hide: environ.MaskIn(root, env).Text, Mark: environ.Masked})
}

// Records are the files that an execution by any agent would write in a bundle's folder.
func Records(folder disk.Folder) []string { return driver.RecordNames(folder.Path(""), agent.Execute) }
