package attempt

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/domain"
)

const (
	// diskReserve is kept free for the database, for saving work and for pruning. A small disk keeps a tenth.
	diskReserve    = 1 << 30
	savingBallast  = 64 << 20
	pruningBallast = 16 << 20
	// fewInodes are as bad as no bytes.
	fewInodes = 256
	diskLook  = time.Second
)

// LowDisk is why work waits while a Disk is Low.
const LowDisk = "the server's disk is nearly full"

// Disk is the filesystem that holds a server's home. A nil Disk always has room.
type Disk struct {
	Dir string
	// Stopping is closed when the server begins to shut down.
	Stopping <-chan struct{}

	// Space that is set aside. Each need has its own, as whatever fills the disk soon takes what is given up.
	forSaving, forPruning atomic.Pointer[os.File]
}

// Low reports that the reserve is touched, so that no more work should start.
func (d *Disk) Low() bool { return d.below(1) }

// Full reports that little of the reserve is left, so that work under way should end.
func (d *Disk) Full() bool { return d.below(4) }

func (d *Disk) below(divisor uint64) bool {
	free, reserve := d.measure()
	return free < reserve/divisor
}

// measure returns zeros if it cannot tell.
func (d *Disk) measure() (free, reserve uint64) {
	var stat unix.Statfs_t
	if d == nil || unix.Statfs(d.Dir, &stat) != nil {
		return 0, 0
	}
	if stat.Files == 0 || stat.Ffree >= fewInodes {
		free = stat.Bavail * uint64(stat.Bsize)
	}
	return free, min(diskReserve, stat.Blocks*uint64(stat.Bsize)/10)
}

// HoldBallast keeps some space to itself until ctx ends, and gives it up once the disk has been full for long enough
// to end all sandboxes. If it was they who filled it, their work can then be saved, and their volumes removed.
func (d *Disk) HoldBallast(ctx context.Context) {
	defer drop(&d.forSaving)
	defer drop(&d.forPruning)
	for fullFor := time.Duration(0); ; {
		switch free, reserve := d.measure(); {
		case d.Full():
			if fullFor += diskLook; fullFor > 2*diskLook {
				drop(&d.forSaving)
			}
		case free >= 2*reserve:
			d.take(&d.forSaving, min(savingBallast, reserve/2))
			d.take(&d.forPruning, min(pruningBallast, reserve/2))
			fallthrough
		default:
			fullFor = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(diskLook):
		}
	}
}

func (d *Disk) take(ballast *atomic.Pointer[os.File], size uint64) {
	if ballast.Load() == nil {
		ballast.Store(newBallast(d.Dir, int64(size)))
	}
}

func drop(ballast *atomic.Pointer[os.File]) { _ = ballast.Swap(nil).Close() }

// MakeRoomToPrune frees, on a full disk, the space that the database needs to delete anything.
func (d *Disk) MakeRoomToPrune() {
	if d.Full() {
		drop(&d.forPruning)
	}
}

// awaitBallast returns when a full disk has all the room that the server can make.
func (d *Disk) awaitBallast() {
	d.waitWhile(func() bool { return d.Full() && d.forSaving.Load() != nil })
}

// waitWhile returns early when the server stops.
func (d *Disk) waitWhile(holds func() bool) {
	for holds() {
		select {
		case <-d.Stopping:
			return
		case <-time.After(diskLook):
		}
	}
}

var errDiskFull = &Ending{Reason: domain.EndInterrupted, Cause: "the server's disk is full"}

// excuse holds nothing against an agent or its result that went wrong on a full disk.
func (d *Disk) excuse(outcome domain.Outcome) domain.Outcome {
	reason, judged := outcome.End.Reason, outcome.Evaluation
	failed := reason == domain.EndFailed || reason == domain.EndLost || reason == domain.EndError || judged != nil && judged.Status != domain.Passed
	if failed && d.Full() {
		outcome.End, outcome.Evaluation, outcome.Evidence = domain.End(*errDiskFull), nil, nil
	}
	return outcome
}

// OnDisk makes an executor fit for a disk that fills up. The attempt is then interrupted, while there is still room to save its work.
type OnDisk struct {
	Executor
	Disk *Disk
}

// Run implements Executor.
func (o OnDisk) Run(ctx context.Context, job Job) domain.Outcome {
	if !job.Attempt.Kind.NeedsSandbox() {
		outcome := o.Disk.excuse(o.Executor.Run(ctx, job))
		if outcome.End.Reason == domain.EndInterrupted {
			o.Disk.waitWhile(o.Disk.Full) // nothing holds back the attempt that follows it
		}
		return outcome
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		for look := time.Tick(diskLook); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-look:
				if o.Disk.Full() {
					end(errors.Join(errDiskFull, ErrInterrupted))
				}
			}
		}
	}()
	return o.Disk.excuse(o.Executor.Run(ctx, job))
}
