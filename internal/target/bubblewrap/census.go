//go:build linux

package bubblewrap

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// census counts a sandbox's processes and memory through the sandbox's own /proc.
// All that it opens there are mount points, which the payload cannot replace.
type census struct {
	root *os.Root
}

func newCensus(guest int) (*census, error) {
	root, err := os.OpenRoot(fmt.Sprintf("/proc/%d/root", guest))
	if err != nil {
		return nil, err
	}
	return &census{root: root}, nil
}

func (c *census) close() {
	if c != nil {
		_ = c.root.Close()
	}
}

// pids is empty once the sandbox has died.
func (c *census) pids() []string {
	return slices.DeleteFunc(c.list("proc"), func(name string) bool { return name[0] < '0' || name[0] > '9' })
}

func (c *census) list(path string) []string {
	folder, err := c.root.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	return names
}

// tasks counts threads, as the kernel's limit does.
func (c *census) tasks(pids []string) int {
	count := 0
	for _, pid := range pids {
		count += int(c.sum("proc/"+pid+"/status", "Threads:"))
	}
	return count
}

// usesMoreThan counts private memory and the folders that live in memory, and not
// the page cache. Shares of pages that forks have in common are slow to work out,
// so that is done only when counting them in full is over the limit.
func (c *census) usesMoreThan(pids []string, limit int64) bool {
	const kilobyte = 1024
	var private, shared int64
	for _, pid := range pids {
		private += c.sum("proc/"+pid+"/status", "RssAnon:", "VmSwap:", "RssShmem:") * kilobyte
	}
	files := c.scratchBytes()
	if private+files <= limit {
		return false
	}
	private = 0
	for _, pid := range pids {
		rollup, err := c.root.ReadFile("proc/" + pid + "/smaps_rollup")
		if err != nil {
			private += c.sum("proc/"+pid+"/status", "RssAnon:", "VmSwap:", "RssShmem:") * kilobyte
			continue
		}
		private += sumFields(string(rollup), "Pss_Anon:", "SwapPss:") * kilobyte
		shared += sumFields(string(rollup), "Pss_Shmem:") * kilobyte
	}
	return private+max(shared, files) > limit // a mapped file in memory is in both
}

func (c *census) scratchBytes() int64 {
	var total int64
	for _, path := range scratchMounts {
		folder, err := c.root.OpenFile(path[1:], unix.O_PATH, 0)
		if err != nil {
			continue
		}
		var stat unix.Statfs_t
		if unix.Fstatfs(int(folder.Fd()), &stat) == nil {
			total += int64(stat.Blocks-stat.Bfree) * stat.Bsize
		}
		_ = folder.Close()
	}
	return total
}

func (c *census) sum(path string, keys ...string) int64 {
	content, _ := c.root.ReadFile(path) // the process may have exited
	return sumFields(string(content), keys...)
}

// sumFields adds up the numbers on the lines of the form "key number ...".
func sumFields(text string, keys ...string) int64 {
	var total int64
	for line := range strings.Lines(text) {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(line, key) }) {
			continue
		}
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(keys, fields[0]) {
			n, _ := strconv.ParseInt(fields[1], 10, 64)
			total += n
		}
	}
	return total
}

// countsProcessesPerSandbox reports whether RLIMIT_NPROC counts within a user
// namespace. Before Linux 5.14 it counted all of the user's processes on the machine.
var countsProcessesPerSandbox = sync.OnceValue(func() bool {
	var major, minor int
	_, _ = fmt.Sscanf(sysctl("kernel.osrelease"), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 14
})
