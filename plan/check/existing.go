package check

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"ultraplan/plan"
)

const (
	// maxScanned bounds the files that are searched for a name, and scanLimit the bytes of each.
	maxScanned = 20_000
	scanLimit  = 2 << 20
)

// checkExisting searches the repository for the names that the plan calls existing.
func (c *checker) checkExisting(ctx context.Context) error {
	names := slices.DeleteFunc(slices.Clone(c.doc.Existing), func(s plan.Symbol) bool {
		return c.doc.Proposed[s.Name] || c.doc.Declares(s.Name) || len(s.Name) < 4
	})
	if len(names) == 0 {
		return nil
	}
	paths := slices.DeleteFunc(slices.Clone(c.sorted), func(p string) bool { return path.Ext(p) == ".md" })
	found := make([]atomic.Bool, len(names))
	var left atomic.Int64
	left.Store(int64(len(names)))
	search, stop := context.WithCancel(ctx)
	defer stop()
	// The search ends early, with an error that is none, when all have been found.
	_ = c.repo.Scan(search, paths[:min(len(paths), maxScanned)], scanLimit, func(file int, data []byte) {
		for i, symbol := range names {
			holds := !found[i].Load() && (bytes.Contains(data, []byte(symbol.Name)) ||
				strings.Contains(paths[file], symbol.Name))
			if holds && !found[i].Swap(true) && left.Add(-1) == 0 {
				stop()
			}
		}
	})
	for i, symbol := range names {
		switch {
		case found[i].Load():
		case len(paths) > maxScanned:
			c.warn("unchecked", symbol.PlanLine,
				fmt.Sprintf("%s is in none of the first %d files, and the rest were not searched", symbol.Name,
					maxScanned), "name its file")
		default:
			c.warn("missing-symbol", symbol.PlanLine,
				fmt.Sprintf("the plan calls %s existing, and no file holds it", symbol.Name), "name its file, or "+markNew)
		}
	}
	return ctx.Err()
}
