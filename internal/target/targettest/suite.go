package targettest

import (
	"testing"

	"agentos/internal/target"
)

// Run checks a target against the contract. newTarget returns one without volumes.
// Its sandboxes need sh, bash, flock, mkfifo and the other usual shell utilities.
func Run(t *testing.T, newTarget func(t *testing.T) target.Target) {
	for _, c := range []struct {
		name string
		test func(*testing.T, target.Target)
	}{
		{"Probe", testProbe},
		{"Programs", testPrograms},
		{"StartContext", testStartContext},
		{"NoNetwork", testNoNetwork},
		{"NothingOfTheHost", testNothingOfTheHost},
		{"NoRootPower", testNoRootPower},
		{"GuestHoldsOut", testGuestHoldsOut},
		{"OrphansAreReaped", testOrphansAreReaped},
		{"CloseLeavesNoProcess", testCloseLeavesNoProcess},
		{"VolumesAreSeparate", testVolumesAreSeparate},
		{"VolumeOutlivesItsSandbox", testVolumeOutlivesItsSandbox},
		{"DamagedVolume", testDamagedVolume},
		{"Layers", testLayers},
		{"Seal", testSeal},
		{"Remove", testRemove},
		{"Names", testNames},
		{"MemoryLimit", testMemoryLimit},
		{"ProcessLimit", testProcessLimit},
		{"DiskLimit", testDiskLimit},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(t, newTarget(t))
		})
	}
}
