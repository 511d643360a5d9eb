package grade

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"agentos/internal/domain"
)

// Policy judges the files that differ between the base and a result.
func Policy(c domain.Criterion, changes []domain.FileChange) Finding {
	files, added, removed := []map[string]any{}, 0, 0
	var lines []string
	for _, change := range changes {
		files = append(files, map[string]any{"path": change.Path, "status": change.Status, "added": change.Added, "removed": change.Removed})
		added, removed = added+change.Added, removed+change.Removed
		lines = append(lines, fmt.Sprintf("%s %s +%d -%d", change.Status, change.Path, change.Added, change.Removed))
	}
	finding := hold(c, map[string]any{"files": files, "added": added, "removed": removed}, fmt.Sprintf("%s changed, +%d -%d", domain.Count(len(files), "file"), added, removed))
	finding.Detail = domain.Clip(strings.Join(lines, "\n"), 4<<10)
	return finding
}

// HTTP judges the answer to a GET.
func HTTP(c domain.Criterion, status int, body []byte, took time.Duration) Finding {
	var value any
	_ = json.Unmarshal(body, &value) // a page is not JSON, and is then null
	variables := map[string]any{"status": status, "body": string(body), "json": value, "millis": took.Milliseconds()}
	finding := hold(c, variables, fmt.Sprintf("it answered %d", status))
	finding.Detail = fmt.Sprintf("After %d ms:\n%s", took.Milliseconds(), domain.Clip(string(body), 2<<10))
	return finding
}
