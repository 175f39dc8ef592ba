package state

// EarlierClaim is the value that the releases up to format 2 noted for the record, where that was not the hash
// of the whole event. It is only ever read, and is "" for any other record.
func (r Record) EarlierClaim() string {
	value := ""
	switch e := r.Event.(type) {
	case Approved:
		value = e.Hash
		if e.Review {
			value += " review"
		}
		if e.Overrule {
			value += " overrule"
		}
	case Reviewed:
		value = "review " + e.Hash + " " + string(e.Verdict)
	case Confirmed:
		value = e.Hash
	case ExecutionEnded:
		value = "attempted " + e.Hash + " " + e.Outcome.Summary
		if e.Outcome.Complete {
			value = "completed " + e.Hash + " " + e.Outcome.Summary
		}
	case FolderAdded:
		value = e.Path
	case Fingerprinted:
		value = "fingerprint"
	case Compared:
		value = "proof"
	case Conversed:
		value = e.Agent + " " + e.ID
	case Identified:
		value = "account " + e.Model + " " + e.Login
	default:
		return ""
	}
	return r.dated(value)
}
