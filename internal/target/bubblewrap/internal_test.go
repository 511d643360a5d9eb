//go:build linux

package bubblewrap

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"agentos/internal/guest/seccomp"

	"golang.org/x/sys/unix"
)

func TestDiagnoseNamesTheSettingAtFault(t *testing.T) {
	for _, c := range []struct{ output, setting, value, fix string }{
		{"bwrap: Creating new namespace failed: nesting depth exceeded (ENOSPC)", "user.max_user_namespaces", "0", "user.max_user_namespaces=15000"},
		{"bwrap: No permissions to create new namespace", "kernel.unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"},
		{"bwrap: setting up uid map: Permission denied", "kernel.apparmor_restrict_unprivileged_userns", "1", "AppArmor"},
		{"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "kernel.apparmor_restrict_unprivileged_userns", "1", "AppArmor"},
		{"bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "", "", "In a container"},
		{"bwrap: Can't find source path /x: No such file or directory", "kernel.apparmor_restrict_unprivileged_userns", "1", "paths it names"},
	} {
		problem := diagnose(c.output, func(name string) string { return map[string]string{c.setting: c.value}[name] })
		if !strings.Contains(problem.Message, c.output) || !strings.Contains(problem.Next, c.fix) {
			t.Errorf("%s: the fix is %q, want it to mention %q", problem, problem.Next, c.fix)
		}
	}
}

func TestOwnCgroup(t *testing.T) {
	for memberships, want := range map[string]string{
		"0::/system.slice/agentos.service\n":  "&{/sys/fs/cgroup/system.slice/agentos.service true}",
		"5:pids:/\n4:cpu,memory:/a:b\n0::/\n": "&{/sys/fs/cgroup/memory/a:b false}",
		"0::/../outside\n":                    "<nil>",
		"":                                    "<nil>",
	} {
		if got := fmt.Sprint(ownCgroup(memberships)); got != want {
			t.Errorf("%q: got %s, want %s", memberships, got, want)
		}
	}
}

func TestSweepSparesTheLiving(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{
		ownName():   true,
		"unrelated": true,
		fmt.Sprintf("agentos-%d-X-1", os.Getppid()): true,
		fmt.Sprintf("agentos-%d-X-1", os.Getpid()):  false,
		"agentos-99999999-X-1":                      false,
	}
	for name := range stays {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	sweep(dir, os.Remove)
	for name, want := range stays {
		if exists(filepath.Join(dir, name)) != want {
			t.Errorf("%s: stayed = %v", name, !want)
		}
	}
}

func TestSeccompFilter(t *testing.T) {
	filter := seccomp.Encoded()
	results := make(chan [4]error)
	onOwnThread(func() { // the filter ends with the thread
		program := unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
		runtime.KeepAlive(filter)
		// The arguments are invalid, so the calls do nothing even where they pass.
		_, keyring := unix.KeyctlInt(-1, 0, 0, 0, 0)
		_, vsock := unix.Socket(unix.AF_VSOCK, -1, 0)
		_, inet := unix.Socket(unix.AF_INET, -1, 0)
		results <- [4]error{errno, keyring, vsock, inet}
	})
	if got, want := <-results, [4]error{unix.Errno(0), unix.ENOSYS, unix.EAFNOSUPPORT, unix.EINVAL}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
