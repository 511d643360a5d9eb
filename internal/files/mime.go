package files

import (
	"net/http"
	"path"
	"strings"
)

// sniffLength is all that http.DetectContentType looks at.
const sniffLength = 512

// textTypes tells apart kinds of text. The host's own table is not used: it differs
// from node to node, and takes TypeScript for video.
var textTypes = map[string]string{
	".css": "text/css", ".csv": "text/csv", ".htm": "text/html", ".html": "text/html", ".js": "text/javascript",
	".json": "application/json", ".md": "text/markdown", ".svg": "image/svg+xml", ".xml": "text/xml",
	".yaml": "application/yaml", ".yml": "application/yaml",
}

// head is a writer that keeps the start of the content.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), sniffLength-len(*h))]...)
	return len(p), nil
}

func (h *head) mimeType(name string) string {
	sniffed, _, _ := strings.Cut(http.DetectContentType(*h), ";")
	if named, ok := textTypes[strings.ToLower(path.Ext(name))]; ok && strings.HasPrefix(sniffed, "text/") {
		return named
	}
	return sniffed
}

// MimeType tells what a file is by its start and, for text, by its name.
func MimeType(name string, start []byte) string { return (*head)(&start).mimeType(name) }
