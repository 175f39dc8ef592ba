package journal

import (
	"cmp"

	"ultraplan/plan/sys/disk"
)

// VouchFor has the user's state folder vouch, at another place, for each record that it
// vouches for here. That is for a journal which the user has asked to be moved there.
func (p Place) VouchFor(other Place) error {
	here, there := p.Folder.Path(""), other.Folder.Path("")
	var failure error
	_, err := p.replay(func(claim disk.Claim, value string) bool {
		holds := p.Trust.Holds(here, claim, value)
		if holds && failure == nil {
			failure = other.Trust.Record(there, claim, value)
		}
		return holds
	})
	return cmp.Or(err, failure)
}
