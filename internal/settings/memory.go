package settings

import (
	"fmt"
	"os"
)

// machineMemory returns the bytes that this process and its children may use: the
// machine's, or less in a container. Where Linux does not say, it assumes 8 GiB.
func machineMemory() int64 {
	memory := int64(8 << 30)
	if kib, ok := scan("/proc/meminfo", "MemTotal: %d"); ok {
		memory = kib << 10
	}
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if limit, ok := scan(file, "%d"); ok {
			memory = min(memory, limit)
		}
	}
	return memory
}

func scan(file, format string) (n int64, ok bool) {
	content, _ := os.ReadFile(file) // a missing file scans as nothing
	_, err := fmt.Sscanf(string(content), format, &n)
	return n, err == nil
}
