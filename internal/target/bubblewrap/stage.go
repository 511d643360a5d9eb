//go:build linux

package bubblewrap

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"agentos/internal/domain"
)

// A root server starts bubblewrap as payloadID, who cannot reach the state folder or
// toolchains under a private home. So it first binds just those paths onto a stage,
// in a mount namespace that belongs to one thread and its children.
const stageFolder = "/tmp"

func stagePath(i int) string { return stageFolder + "/" + strconv.Itoa(i) }

// onOwnThread runs work on a thread that runs nothing else and ends with it, and
// so may change its namespaces and its cgroup.
func onOwnThread(work func()) {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			close(locked)
			work()
			return
		}
		// The main thread stands for the whole process. Holding it sends work elsewhere.
		onOwnThread(work)
		runtime.UnlockOSThread()
		close(locked)
	}()
	<-locked
}

// stage must be called from onOwnThread.
func stage(paths []string) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return cannotDropRoot(os.NewSyscallError("unshare", err))
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return cannotDropRoot(os.NewSyscallError("mount", err))
	}
	// The paths are opened first, because the stage may cover them.
	var trees []int
	for _, path := range paths {
		tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return fmt.Errorf("stage %s: %w", path, err)
		}
		defer unix.Close(tree)
		trees = append(trees, tree)
	}
	if err := unix.Mount("stage", stageFolder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return cannotDropRoot(os.NewSyscallError("mount", err))
	}
	for i, tree := range trees {
		if err := attach(tree, stagePath(i)); err != nil {
			return fmt.Errorf("stage %s: %w", paths[i], err)
		}
	}
	return nil
}

func attach(tree int, path string) error {
	var stat unix.Stat_t
	err := unix.Fstat(tree, &stat)
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = errors.Join(err, unix.Mkdir(path, 0o755))
	} else {
		err = errors.Join(err, unix.Mknod(path, unix.S_IFREG|0o644, 0))
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func cannotDropRoot(err error) error {
	return domain.Problemf(domain.CodeNoIsolation, "root cannot hand a sandbox to an unprivileged user here: %v", err).
		Then("Run AgentOS as an ordinary user. %s", containerAdvice)
}
