package yamldoc

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"agentos/internal/domain"
)

// Set returns the file with a value, of the types that JSON decodes to, under a
// path of keys. A nil value removes the key.
//
// Only the lines of the entry that changes are written anew. If an alias would carry
// the change elsewhere, or undo it, the whole file is, with its aliases written out.
// Comments stay either way, but for those on what is removed.
func Set(name string, content []byte, keys []string, value any) ([]byte, error) {
	d, err := Parse(name, content)
	if err != nil {
		return nil, err
	}
	var node *yaml.Node
	if value != nil {
		node = nodeOf(value)
	}
	wanted := with(d.root, keys, node)
	if equal(wanted, d.root) {
		return content, nil
	}
	means := func(text string) bool {
		edited, err := Parse(name, []byte(text))
		return err == nil && edited.Err() == nil && equal(edited.root, wanted)
	}
	text, err := d.splice(keys, node)
	if err != nil || !means(text) {
		text, err = dump(wanted, 2)
		if len(text) > MaxSize {
			return nil, TooLarge(name)
		}
		if err != nil || !means(text) {
			return nil, domain.Problemf(domain.CodeInvalid, "this change cannot be written into %s safely", name).Then("Make it in the file itself, and push that.")
		}
	}
	if bytes.Contains(content, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if mark := "\uFEFF"; bytes.HasPrefix(content, []byte(mark)) {
		text = mark + text
	}
	return []byte(text), nil
}

// with returns a copy of mapping that has value under keys, or nothing there if value is nil.
func with(mapping *yaml.Node, keys []string, value *yaml.Node) *yaml.Node {
	if len(keys) == 0 {
		return keeping(mapping, value)
	}
	out := yaml.Node{Kind: yaml.MappingNode}
	switch {
	case mapping != nil && mapping.Kind == yaml.MappingNode:
		out = *mapping
		out.Content = slices.Clone(out.Content)
	case value == nil:
		return mapping
	case mapping != nil && mapping.Kind == yaml.AliasNode:
		out.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, mapping}
	}
	if len(out.Content) == 0 {
		out.Style = 0
	}
	switch i := keyIndex(&out, keys[0]); {
	case i < 0 && value != nil:
		out.Content = append(out.Content, nodeOf(keys[0]), with(nil, keys[1:], value))
	case i < 0:
	case len(keys) == 1 && value == nil:
		out.Content = slices.Delete(out.Content, i, i+2)
	default:
		out.Content[i+1] = with(out.Content[i+1], keys[1:], value)
	}
	return &out
}

// keeping returns value with the comments and the style of old, wherever the two agree.
func keeping(old, value *yaml.Node) *yaml.Node {
	if old == nil {
		return value
	}
	if equal(old, value) {
		return old
	}
	out := *value
	out.HeadComment, out.LineComment, out.FootComment = old.HeadComment, old.LineComment, old.FootComment
	const maxComparisons = 1 << 20
	if old.Kind != out.Kind || len(old.Content) == 0 || len(old.Content)*len(out.Content) > maxComparisons {
		return &out
	}
	out.Style, out.Content = old.Style, slices.Clone(out.Content)
	for i, item := range out.Content {
		if out.Kind == yaml.SequenceNode {
			if j := slices.IndexFunc(old.Content, func(n *yaml.Node) bool { return equal(n, item) }); j >= 0 {
				out.Content[i] = old.Content[j]
			}
		} else if j := keyIndex(old, item.Value); i%2 == 0 && j >= 0 {
			out.Content[i], out.Content[i+1] = old.Content[j], keeping(old.Content[j+1], out.Content[i+1])
		}
	}
	return &out
}

// equal reports whether two trees decode alike.
func equal(a, b *yaml.Node) bool {
	switch {
	case isNull(a) || isNull(b):
		return isNull(a) && isNull(b)
	case a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content):
		return false
	case a.Kind != yaml.MappingNode:
		return slices.EqualFunc(a.Content, b.Content, equal)
	}
	return maps.EqualFunc(byKey(a), byKey(b), equal)
}

func byKey(mapping *yaml.Node) map[string]*yaml.Node {
	values := make(map[string]*yaml.Node, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		values[mapping.Content[i].Value] = mapping.Content[i+1]
	}
	return values
}
