package yamldoc

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

const tooDeep = "the file nests deeper than the limit of 64 levels"

// expander copies a tree, writing out its aliases and merge keys.
type expander struct {
	doc     *Doc
	left    int                 // of maxExpansion
	open    map[*yaml.Node]bool // the anchors being written out
	stopped bool
}

// expand copies n. via is the outermost alias that led to it, if any.
func (x *expander) expand(n *yaml.Node, depth int, via *yaml.Node) *yaml.Node {
	stop := func(at *yaml.Node, why string) *yaml.Node {
		if !x.stopped {
			x.doc.FaultOnLine(at.Line, why)
		}
		x.stopped = true
		return &yaml.Node{}
	}
	if via != nil {
		x.left -= nodeWeight + len(n.Value)
	}
	switch {
	case x.stopped:
		return &yaml.Node{}
	case x.left < 0:
		return stop(via, "aliases expand to more than the limit of 16 MiB")
	case depth > maxDepth:
		return stop(n, tooDeep)
	case n.Kind == yaml.AliasNode && x.open[n.Alias]:
		return stop(n, fmt.Sprintf("the alias *%s contains itself", n.Value))
	case n.Kind == yaml.AliasNode:
		x.open[n.Alias] = true
		defer delete(x.open, n.Alias)
		if via == nil {
			via = n
		}
		out := x.expand(n.Alias, depth, via)
		if via == n {
			out.HeadComment, out.LineComment, out.FootComment = n.HeadComment, n.LineComment, n.FootComment
		}
		return out
	case n.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(n.Tag, "!!") || n.Tag == "!!binary"):
		x.doc.FaultOnLine(n.Line, "tags are not supported; put text that starts with ! in quotes")
	}
	out := *n
	out.Anchor, out.Content = "", make([]*yaml.Node, len(n.Content))
	if via != nil {
		out.HeadComment, out.LineComment, out.FootComment = "", "", ""
	}
	for i, child := range n.Content {
		out.Content[i] = x.expand(child, depth+1, via)
	}
	if out.Kind == yaml.MappingNode && !x.stopped {
		out.Content = x.merge(out.Content, via == nil)
	}
	return &out
}

// merge replaces merge keys by the entries that they bring, and drops repeated keys.
// Faults are told where the mapping is written, not where it is used again.
func (x *expander) merge(content []*yaml.Node, tell bool) (entries []*yaml.Node) {
	fault := func(at *yaml.Node, why string) {
		if tell {
			x.doc.FaultOnLine(at.Line, why)
		}
	}
	lines := make(map[string]int, len(content)/2)
	var sources []*yaml.Node
	for i := 0; i < len(content); i += 2 {
		key, value := content[i], content[i+1]
		first, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			fault(key, "a key must be a name; put text that starts with { or [ in quotes")
			continue
		case repeated:
			fault(key, fmt.Sprintf("the key %s is on line %d already", Quote(key.Value), first))
			continue
		case key.ShortTag() != "!!merge":
			entries = append(entries, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = value.Content
		default:
			sources = []*yaml.Node{value}
		}
		lines[key.Value] = key.Line
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			fault(source, "<< can merge only mappings")
			continue
		}
		for i := 0; i < len(source.Content); i += 2 {
			key := source.Content[i]
			if _, overridden := lines[key.Value]; !overridden {
				entries, lines[key.Value] = append(entries, key, source.Content[i+1]), key.Line
			}
		}
	}
	return entries
}
