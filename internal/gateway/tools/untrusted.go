package tools

import (
	"encoding/json"
	"strings"

	"agentos/internal/domain"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// label returns an outside answer as an agent may see it, and its text. Structured
// content becomes text, since a harness would show it in place of the labelled kind.
func (d *Door) label(source string, answer *mcp.CallToolResult) (*mcp.CallToolResult, string) {
	var texts []string
	var media []mcp.Content
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			media = append(media, &mcp.ImageContent{Data: d.Log.Redactor.Bytes(content.Data), MIMEType: content.MIMEType})
			texts = append(texts, "[an image, which follows]")
		default:
			encoded, _ := json.Marshal(content) // it was decoded from JSON
			texts = append(texts, string(encoded))
		}
	}
	if len(texts) == 0 && answer.StructuredContent != nil {
		encoded, _ := json.Marshal(answer.StructuredContent) // the same
		texts = append(texts, string(encoded))
	}
	text := d.Log.Redactor.String(strings.Join(texts, "\n"))
	result := say(domain.Untrusted(source, text))
	result.Content, result.IsError = append(result.Content, media...), answer.IsError
	return result, text
}
