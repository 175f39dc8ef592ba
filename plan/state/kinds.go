package state

import (
	"encoding/json"
	"reflect"

	"ultraplan/plan/sys/disk"
)

// kind is how one type of event is stored.
type kind struct {
	name   string
	format int // the first format of the journal that has it
	// claim, if any, is that under which the user's state folder must hold the hash of the event.
	claim disk.Claim
	// executed means that it belongs to an execution, whose copy in that folder vouches for it.
	executed bool
	decode   func(data []byte) (Event, error)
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

// plain registers an event that counts as it stands.
func plain[E Event](format int, name string) { register[E](kind{name: name, format: format}) }

// vouched registers an event that no journal may supply by itself.
func vouched[E Event](format int, name string, claim disk.Claim) {
	register[E](kind{name: name, format: format, claim: claim})
}

// executed registers an event of an execution. It is vouched, since it could undo files or pass for a verification.
func executed[E Event](format int, name string) {
	register[E](kind{name: name, format: format, claim: disk.Execution, executed: true})
}

// retired registers the events of format 2 that only a migration reads.
func retired(names ...string) {
	for _, name := range names {
		decode := func(data []byte) (Event, error) { return Retired{Name: name, Data: data}, nil }
		kindByName[name] = kind{name: name, format: 2, claim: disk.Execution, executed: true, decode: decode}
	}
}

func init() {
	plain[Started](1, "started")
	vouched[FolderAdded](1, "folder-added", disk.AddedFolder)
	plain[Referenced](1, "referenced")
	plain[Grounded](1, "grounded")
	plain[Surveyed](1, "surveyed")
	vouched[Fingerprinted](1, "fingerprinted", disk.Authorship)
	vouched[Compared](1, "compared", disk.Authorship)
	vouched[Conversed](1, "conversed", disk.Conversation)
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
	vouched[Approved](1, "approved", disk.Approval)
	plain[ReviewRequested](1, "review-requested")
	vouched[Reviewed](1, "reviewed", disk.Authorship)
	vouched[Confirmed](1, "confirmed", disk.Confirmation)
	plain[ExecutionBegan](1, "execution-began")
	vouched[ExecutionEnded](1, "execution-ended", disk.Authorship)

	vouched[Identified](2, "identified", disk.Authorship)
	plain[NoChangeFound](2, "no-change-found")
	plain[NoChangeAccepted](2, "no-change-accepted")
	vouched[Branched](2, "branched", disk.Execution)
	vouched[ModelChosen](2, "model-chosen", disk.Execution)
	vouched[Attached](2, "attached", disk.Execution)
	executed[ExecutionOpened](2, "execution-opened")
	executed[StepStarted](2, "step-started")
	executed[FixStarted](2, "fix-started")
	executed[FollowUpAdded](2, "follow-up-added")
	executed[DoneByHand](2, "done-by-hand")
	executed[StepEnded](2, "step-ended")
	executed[CommitBegan](2, "commit-began")
	executed[ExecutorTold](2, "executor-told")
	executed[ExecutorHeard](2, "executor-heard")
	executed[CodeCommented](2, "code-commented")
	executed[FileSeen](2, "file-seen")
	executed[CodeReviewed](2, "code-reviewed")
	executed[Granted](2, "granted")
	executed[Refused](2, "refused")
	executed[VerifiedBefore](2, "verified-before")
	executed[Verified](2, "verified")
	executed[ProofEnded](2, "proof-ended")
	executed[FixVetted](2, "fix-vetted")
	executed[VerificationOutdated](2, "verification-outdated")
	executed[Reported](2, "reported")
	retired("checkpointed", "change-began", "changed", "edit-imported", "tree-moved", "undone", "redone", "restored", "committed")

	plain[Opened](3, "opened")
	plain[StageBegan](3, "stage-began")
	plain[StagesAdded](3, "stages-added")
	plain[StagesEdited](3, "stages-edited")
	plain[Discarded](3, "discarded")
	executed[StoppedShort](3, "stopped-short")
	executed[TreeSeen](3, "tree-seen")
	executed[WorktreeReadied](3, "worktree-readied")
	executed[CallsBegan](3, "calls-began")
	executed[CallsEnded](3, "calls-ended")
	executed[VerificationWrote](3, "verification-wrote")
	executed[Claimed](3, "claimed")
	executed[FilePicked](3, "file-picked")
	executed[HeadMoved](3, "head-moved")
	executed[UndoBegan](3, "undo-began")
	executed[RedoBegan](3, "redo-began")
	executed[UndoEnded](3, "undo-ended")
	executed[CommitEnded](3, "commit-ended")
	executed[TreeVerified](3, "tree-verified")
}
