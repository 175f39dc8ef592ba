package cli

import (
	"fmt"

	"ultraplan/plan/attach"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// attachments are the files that --attach gives, and those that a text names. Each is announced, since it goes to a model.
func (c *console) attachments(files attach.Source, given []string, words string, origin attach.Origin) ([]state.Attachment, error) {
	var found attach.Found
	if len(given) > attach.MaxCount {
		return nil, badInput(fmt.Errorf("--attach takes %d files at most; give their folder with --add-dir", attach.MaxCount))
	}
	for _, path := range given {
		attachment, err := files.Given(path)
		if err != nil {
			return nil, badInput(fmt.Errorf("--attach %w", err))
		}
		found.Attachments = append(found.Attachments, attachment)
	}
	found.Add(files.Find(words, origin))
	for _, attachment := range found.Attachments {
		c.progress("Attached: %s", text.Line(attachment.Label()))
	}
	for _, sentence := range found.Refused {
		c.warn("Note: %s.", text.Line(sentence))
	}
	return found.Attachments, nil
}
