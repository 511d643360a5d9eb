//go:build linux

// Package census counts a sandbox's processes and memory through the sandbox's own /proc.
package census

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Scratch lists the folders in memory that a payload may write to.
var Scratch = []string{"/tmp", "/var/tmp", "/dev/shm", "/run"}

// Census opens only mount points, which the payload cannot replace.
type Census struct {
	root *os.Root
}

// New takes the path of the sandbox's root folder.
func New(path string) (*Census, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Census{root: root}, nil
}

// Close may be called on nil.
func (c *Census) Close() {
	if c != nil {
		_ = c.root.Close()
	}
}

// PIDs is empty once the sandbox has died.
func (c *Census) PIDs() []string {
	return slices.DeleteFunc(c.list("proc"), func(name string) bool { return name[0] < '0' || name[0] > '9' })
}

func (c *Census) list(path string) []string {
	folder, err := c.root.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	return names
}

// Tasks counts threads, as the kernel's limit does.
func (c *Census) Tasks(pids []string) int {
	count := 0
	for _, pid := range pids {
		count += int(c.sum("proc/"+pid+"/status", "Threads:"))
	}
	return count
}

// UsesMoreThan counts private memory and the folders that live in memory, and not
// the page cache. Shares of pages that forks have in common are slow to work out,
// so that is done only when counting them in full is over the limit.
func (c *Census) UsesMoreThan(pids []string, limit int64) bool {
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
		private += SumFields(string(rollup), "Pss_Anon:", "SwapPss:") * kilobyte
		shared += SumFields(string(rollup), "Pss_Shmem:") * kilobyte
	}
	return private+max(shared, files) > limit // a mapped file in memory is in both
}

func (c *Census) scratchBytes() int64 {
	var total int64
	for _, path := range Scratch {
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

func (c *Census) sum(path string, keys ...string) int64 {
	content, _ := c.root.ReadFile(path) // the process may have exited
	return SumFields(string(content), keys...)
}

// SumFields adds up the numbers on the lines of the form "key number ...".
func SumFields(text string, keys ...string) int64 {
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
