package frame

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ultraplan/plan/sys/text"
)

// This file folds long pastes. A field holds only a label for each, so that neither
// drawing it nor saving its draft costs more for a paste. The texts are kept beside the drafts.

const (
	// MaxText bounds the text of a field, with its pastes.
	MaxText = 2 << 20
	// A paste with more lines or bytes than these is folded.
	foldLines, foldBytes = 10, 800
	// maxUnfolded bounds the text that a field draws, past which any paste or value is folded.
	maxUnfolded = 4 << 10
	// pasteLife is how long a paste is kept for a draft that was never sent.
	pasteLife = 30 * 24 * time.Hour
)

var pasteLabel = text.NewPattern(`\[paste ([0-9a-f]{8}): [^\]\n]*\]`)

var errTooLong = fmt.Errorf("that is over the limit of %s for a text; save it as a file, and attach that with @", text.Size(MaxText))

// hasTabs reports whether a text must be folded to stay as it is, since a field turns tabs into spaces.
func hasTabs(typed string) bool { return strings.Contains(typed, "\t") }

// fold keeps a text, and gives the label that stands for it.
func (h *Host) fold(pasted string) string {
	id := text.Hash(pasted)[:8]
	if h.pastes == nil {
		h.pastes = map[string]string{}
	}
	h.pastes[id] = pasted
	if folder := h.Pastes; folder != nil {
		// After a failure it is still held, until the program ends.
		h.enqueue(&command{draft: folder.Path(id)}, func() error {
			folder.Prune(time.Now().Add(-pasteLife), nil)
			return folder.WriteUnsynced(id, []byte(pasted))
		})
	}
	lines := strings.Count(strings.TrimSuffix(pasted, "\n"), "\n") + 1
	return fmt.Sprintf("[paste %s: %s, %s]", id, text.Count(lines, "line"), text.Size(len(pasted)))
}

func (h *Host) pasted(label string) (string, error) {
	id := pasteLabel().FindStringSubmatch(label)[1]
	if pasted, held := h.pastes[id]; held {
		return pasted, nil
	}
	if h.Pastes != nil {
		if data, err := h.Pastes.Read(id); err == nil && strings.HasPrefix(text.Hash(string(data)), id) {
			return string(data), nil
		}
	}
	return "", fmt.Errorf("the text of %s is no longer kept; delete it, and paste again", label)
}

// Unfold gives the value of a field with its pastes in place.
func (h *Host) Unfold(value string) (whole string, err error) {
	whole = pasteLabel().ReplaceAllStringFunc(value, func(label string) string {
		pasted, failure := h.pasted(label)
		err = cmp.Or(err, failure)
		return pasted
	})
	if err == nil && len(whole) > MaxText {
		err = errTooLong
	}
	return whole, err
}

// keepLabelsWhole widens an edit, given by the text before it and the halves after it, so that it
// cuts no label. A deletion takes all of the label, and an insertion goes after it.
func keepLabelsWhole(old, before, after string) (newBefore, newAfter string, deleted bool) {
	if !strings.HasSuffix(old, after) {
		return before, after, false
	}
	start, end := 0, len(old)-len(after)
	for start < min(end, len(before)) && old[start] == before[start] {
		start++
	}
	inserted := before[start:]
	for _, label := range pasteLabel().FindAllStringIndex(old, -1) {
		switch {
		case start >= label[1] || end <= label[0]:
		case start == end:
			start, end = label[1], label[1]
		default:
			start, end, deleted = min(start, label[0]), max(end, label[1]), true
		}
	}
	return old[:start] + inserted, old[end:], deleted
}
