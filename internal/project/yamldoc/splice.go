package yamldoc

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var errNoBlock = errors.New("the entry has no lines of its own")

func isBlockMapping(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

// splice makes an edit by rewriting the innermost entry on the path that has lines of its own.
func (d *Doc) splice(keys []string, value *yaml.Node) (string, error) {
	if !isBlockMapping(d.written) {
		return "", errNoBlock
	}
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(d.text, "\n") + "\n"))
	mapping, limit := d.written, len(lines)
	// The entry at i ends before the next one, and the last before what follows the mapping.
	limitOf := func(i int) int {
		if i+2 < len(mapping.Content) {
			return min(mapping.Content[i+2].Line-1, limit)
		}
		return limit
	}
	i := keyIndex(mapping, keys[0])
	for ; i >= 0 && len(keys) > 1 && isBlockMapping(mapping.Content[i+1]); i = keyIndex(mapping, keys[0]) {
		if value == nil && len(keys) == 2 && len(mapping.Content[i+1].Content) == 2 {
			break // the mapping loses its only key, and must be written as {}
		}
		mapping, limit, keys = mapping.Content[i+1], limitOf(i), keys[1:]
	}

	entry := &yaml.Node{Kind: yaml.MappingNode}
	anchor := i
	if i < 0 {
		anchor = len(mapping.Content) - 2
	}
	key := *mapping.Content[anchor]
	if key.Line > limitOf(anchor) {
		return "", errNoBlock
	}
	end := endOfEntry(lines, &key, mapping.Content[anchor+1], limitOf(anchor))
	start := end
	if i >= 0 {
		key.HeadComment = ""
		start, entry.Content = key.Line-1, []*yaml.Node{&key, mapping.Content[i+1]}
		dropFootComments(entry)
	}
	var written []string
	if entry = with(entry, keys, value); len(entry.Content) > 0 {
		text, err := dump(entry, d.indent())
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(text) {
			if line != "\n" {
				line = strings.Repeat(" ", key.Column-1) + line
			}
			written = append(written, line)
		}
	}
	return strings.Join(slices.Replace(lines, start, end, written...), ""), nil
}

// endOfEntry returns how many lines lead up to the end of an entry. The comments
// and blank lines that follow its value are left to what comes next.
func endOfEntry(lines []string, key, value *yaml.Node, end int) int {
	for len(value.Content) > 0 {
		value = value.Content[len(value.Content)-1]
	}
	margin := -1 // of a text block, within which a # starts no comment
	if value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.TrimSpace(value.Value) != "" {
		for i := value.Line; i < end && margin < 0; i++ {
			if strings.TrimSpace(lines[i]) != "" {
				margin = indentOf(lines[i])
			}
		}
	}
	for ; end > key.Line; end-- {
		line := lines[end-1]
		text := strings.TrimSpace(line)
		isComment := strings.HasPrefix(text, "#") && (margin < 0 || indentOf(line) < margin)
		if text != "" && !isComment && line != "...\n" && line != "---\n" {
			break
		}
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// dropFootComments forgets the comments below an entry, whose lines stay where they are.
func dropFootComments(n *yaml.Node) {
	n.FootComment = ""
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		n.Content[len(n.Content)-2].FootComment = ""
	}
	if len(n.Content) > 0 {
		dropFootComments(n.Content[len(n.Content)-1])
	}
}

// indent returns the step by which the file is indented.
func (d *Doc) indent() int {
	for _, n := range d.written.Content {
		if isBlockMapping(n) {
			return min(max(n.Content[0].Column-d.written.Content[0].Column, 2), 8)
		}
	}
	return 2
}
