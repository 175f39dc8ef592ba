package visit

import (
	"testing"

	"ultraplan/plan/sys/disk"
)

func TestAVisitorDoesNotWaitForAHostThatHasStopped(t *testing.T) {
	folder := disk.At(t.TempDir())
	if err := folder.WriteUnsynced("1"+requestFile, nil); err != nil {
		t.Fatal(err)
	}
	if end, err := await(t.Context(), folder, "1", func() bool { return false }); end != HostStopped || err != nil {
		t.Errorf("got %+v, %v", end, err)
	}
}
