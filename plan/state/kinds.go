package state

import (
	"encoding/json"
	"reflect"
)

// kind is how one type of event is stored.
type kind struct {
	name   string
	format int // the first format of the journal that has it
	// vouched means that the user's state folder must hold the hash of the whole event.
	vouched bool
	decode  func(data []byte) (Event, error)
}

var (
	kindByName = map[string]kind{}
	kindByType = map[reflect.Type]kind{}
)

func register[E Event](k kind) {
	k.decode = func(data []byte) (Event, error) {
		var event E
		err := json.Unmarshal(data, &event)
		return event, err
	}
	kindByName[k.name] = k
	kindByType[reflect.TypeFor[E]()] = k
}

// plain registers an event that counts as it stands, unless it makes a claim of its own.
func plain[E Event](format int, name string) { register[E](kind{name: name, format: format}) }

// vouched registers an event of an execution. No journal may supply one by itself,
// since it could undo files or pass for a verification.
func vouched[E Event](format int, name string) {
	register[E](kind{name: name, format: format, vouched: true})
}

func init() {
	plain[Started](1, "started")
	plain[FolderAdded](1, "folder-added")
	plain[Referenced](1, "referenced")
	plain[Grounded](1, "grounded")
	plain[Surveyed](1, "surveyed")
	plain[Fingerprinted](1, "fingerprinted")
	plain[Compared](1, "compared")
	plain[Conversed](1, "conversed")
	plain[Spent](1, "spent")
	plain[Worked](1, "worked")
	plain[Asked](1, "asked")
	plain[Answered](1, "answered")
	plain[Told](1, "told")
	plain[Replied](1, "replied")
	plain[Briefed](1, "briefed")
	plain[Staffed](1, "staffed")
	plain[Launched](1, "launched")
	plain[Found](1, "found")
	plain[LaneEnded](1, "lane-ended")
	plain[LaneRetried](1, "lane-retried")
	plain[Proposed](1, "proposed")
	plain[Chose](1, "chose")
	plain[Imported](1, "imported")
	plain[Lost](1, "lost")
	plain[Revised](1, "revised")
	plain[Looked](1, "looked")
	plain[Commented](1, "commented")
	plain[Bounced](1, "bounced")
	plain[Presented](1, "presented")
	plain[ChangeRequested](1, "change-requested")
	plain[Deepened](1, "deepened")
	plain[Approved](1, "approved")
	plain[ReviewRequested](1, "review-requested")
	plain[Reviewed](1, "reviewed")
	plain[Confirmed](1, "confirmed")
	plain[ExecutionBegan](1, "execution-began")
	plain[ExecutionEnded](1, "execution-ended")

	plain[Identified](2, "identified")
	plain[NoChangeFound](2, "no-change-found")
	plain[NoChangeAccepted](2, "no-change-accepted")
	vouched[Branched](2, "branched")
	vouched[ModelChosen](2, "model-chosen")
	vouched[Attached](2, "attached")
	vouched[ExecutionOpened](2, "execution-opened")
	vouched[StepStarted](2, "step-started")
	vouched[FixStarted](2, "fix-started")
	vouched[FollowUpAdded](2, "follow-up-added")
	vouched[DoneByHand](2, "done-by-hand")
	vouched[Checkpointed](2, "checkpointed")
	vouched[ChangeBegan](2, "change-began")
	vouched[Changed](2, "changed")
	vouched[EditImported](2, "edit-imported")
	vouched[TreeMoved](2, "tree-moved")
	vouched[StepEnded](2, "step-ended")
	vouched[Undone](2, "undone")
	vouched[Redone](2, "redone")
	vouched[Restored](2, "restored")
	vouched[CommitBegan](2, "commit-began")
	vouched[Committed](2, "committed")
	vouched[ExecutorTold](2, "executor-told")
	vouched[ExecutorHeard](2, "executor-heard")
	vouched[CodeCommented](2, "code-commented")
	vouched[FileSeen](2, "file-seen")
	vouched[CodeReviewed](2, "code-reviewed")
	vouched[Granted](2, "granted")
	vouched[Refused](2, "refused")
	vouched[VerifiedBefore](2, "verified-before")
	vouched[Verified](2, "verified")
	vouched[ProofEnded](2, "proof-ended")
	vouched[FixVetted](2, "fix-vetted")
	vouched[VerificationOutdated](2, "verification-outdated")
	vouched[Reported](2, "reported")
}
