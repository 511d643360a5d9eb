package yamldoc

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(value)}
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(value, 'f', -1, 64)}
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range value {
			list.Content = append(list.Content, nodeOf(item))
		}
		return list
	case map[string]any:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		// What names an entry, as in {id: app, permissions: git-write}, reads best first.
		keys := slices.Sorted(maps.Keys(value))
		if i := slices.IndexFunc(keys, func(key string) bool { return key == "id" || key == "path" }); i > 0 {
			keys = slices.Concat(keys[i:i+1], keys[:i], keys[i+1:])
		}
		for _, key := range keys {
			mapping.Content = append(mapping.Content, nodeOf(key), nodeOf(value[key]))
		}
		return mapping
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
}

// dump writes a tree, which it may restyle.
func dump(n *yaml.Node, indent int) (string, error) {
	restyle(n)
	text, err := yaml.Dump(n, yaml.WithIndent(indent), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode())
	return string(text), err
}

// restyle avoids the forms that would not read back the same.
func restyle(n *yaml.Node) {
	// As a block, the edges of such a text would depend on the lines around it.
	blankEdge := strings.Contains(n.Value, "\n") && (strings.HasSuffix(n.Value, "\n\n") || strings.ContainsAny(n.Value[:1], " \t\n"))
	if blankEdge || strings.ContainsAny(n.Value, "\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	for i, child := range n.Content {
		if restyle(child); n.Kind == yaml.MappingNode && i%2 == 1 {
			placeLineComment(n.Content[i-1], child)
		}
	}
}

// placeLineComment gives the comment on an entry's first line to whatever ends that line.
func placeLineComment(key, value *yaml.Node) {
	if value.Kind&(yaml.MappingNode|yaml.SequenceNode) != 0 && len(value.Content) == 0 {
		value.Style = yaml.FlowStyle
	}
	comment := strings.TrimSpace(key.LineComment + " " + value.LineComment)
	if key.LineComment, value.LineComment = "", comment; len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0 {
		key.LineComment, value.LineComment = comment, ""
	}
}
