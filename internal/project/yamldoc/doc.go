// Package yamldoc reads, checks and edits a YAML file that a person maintains.
// It reports every fault at once, each with its line, and an edit leaves the
// rest of the file as it was written.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"agentos/internal/domain"
)

// MaxSize bounds a file.
const MaxSize = 4 << 20

const (
	maxDepth = 64
	// maxExpansion bounds what aliases add, counting nodeWeight bytes for a node besides its text.
	maxExpansion = 16 << 20
	nodeWeight   = 64
)

// Doc is a parsed file, with the faults found in it so far.
type Doc struct {
	name    string
	text    string     // UTF-8, with line feeds
	written *yaml.Node // the top mapping, with its aliases and merge keys
	root    *yaml.Node // a copy without them
	faults  []fault
	faulty  map[string]bool // the paths of faults
	untold  int             // faults past maxFaults
}

// TooLarge refuses a file that is over MaxSize.
func TooLarge(name string) error {
	return domain.Problemf(domain.CodeTooLarge, "%s is over the limit of 4 MiB", name).Then("Move long texts to the project's files.")
}

// Parse reads a file, which messages call name. It fails only if the file cannot
// be read any further. Lesser faults are kept for Err.
func Parse(name string, content []byte) (*Doc, error) {
	if len(content) > MaxSize {
		return nil, TooLarge(name)
	}
	d := &Doc{name: name, text: domain.SavedText(content), faulty: map[string]bool{}}
	if d.load() {
		expansion := expander{doc: d, left: maxExpansion, open: map[*yaml.Node]bool{}}
		if d.root = expansion.expand(d.written, 0, nil); !expansion.stopped {
			return d, nil
		}
	}
	return nil, d.Err()
}

func (d *Doc) load() bool {
	number := 0
	for line := range strings.Lines(d.text) {
		if number++; !domain.IsText(line) {
			d.FaultOnLine(number, "this is not UTF-8 text; save the file as UTF-8")
			return false
		}
	}
	var first, second yaml.Node
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > maxDepth {
			return errors.New(tooDeep)
		}
		return nil
	}))
	loader, err := yaml.NewLoader(strings.NewReader(d.text), yaml.WithPlugin(limits))
	if err == nil {
		err = loader.Load(&first)
	}
	if err == nil {
		err = loader.Load(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		d.syntaxFault(err)
	case !isNull(top(&second)):
		d.FaultOnLine(second.Line, "a second document starts here; remove the ---")
	case isNull(top(&first)):
		d.written = &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	case top(&first).Kind != yaml.MappingNode:
		d.FaultOnLine(top(&first).Line, "the file must hold lines of the form key: value")
	default:
		d.written = top(&first)
		d.written.HeadComment = strings.TrimSpace(first.HeadComment + "\n" + d.written.HeadComment)
		d.written.FootComment = strings.TrimSpace(d.written.FootComment + "\n" + first.FootComment)
	}
	return d.written != nil
}

func (d *Doc) syntaxFault(err error) {
	cause := &yaml.LoadError{Message: err.Error()}
	errors.As(err, &cause)
	number, message := max(cause.Mark.Line, 1), cause.Message
	if lines := strings.Split(d.text, "\n"); number <= len(lines) {
		switch text := strings.TrimLeft(lines[number-1], " "); {
		case strings.HasPrefix(text, "\t"):
			message = "the line is indented with a tab; use spaces"
		case strings.HasPrefix(d.text, "```"):
			number, message = 1, "this is a Markdown fence; remove it, and the one at the end"
		case strings.ContainsRune(strings.Join(lines[max(number-2, 0):number], ""), '\u00a0'):
			message = "this line or the one above holds a no-break space, as text from a web page may; use a plain one"
		case strings.HasPrefix(message, "mapping values are not allowed"):
			message += `; check the indentation, and put text that holds ": " in quotes`
		case cause.ContextMsg != "" && cause.ContextMark.Line != number:
			message += fmt.Sprintf(", %s that starts on line %d", cause.ContextMsg, cause.ContextMark.Line)
		}
	}
	d.FaultOnLine(number, message)
}

func top(document *yaml.Node) *yaml.Node {
	if len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// Has reports whether the file itself has something at a path.
func (d *Doc) Has(at Path) bool {
	_, node := d.find(at)
	return node != nil
}

// Scalar returns the text at a path, or "".
func (d *Doc) Scalar(at Path) string {
	if _, node := d.find(at); !isNull(node) {
		return node.Value
	}
	return ""
}

// find returns the node at a path, or nil, and the line nearest to it.
func (d *Doc) find(at Path) (line int, node *yaml.Node) {
	line, node = 1, d.root
	for _, step := range at {
		switch step := step.(type) {
		case string:
			i := keyIndex(node, step)
			if i < 0 {
				return line, nil
			}
			line, node = node.Content[i].Line, node.Content[i+1]
		case int:
			if node.Kind != yaml.SequenceNode || step >= len(node.Content) {
				return line, nil
			}
			line, node = node.Content[step].Line, node.Content[step]
		}
	}
	return line, node
}

// keyIndex returns the place of a key in a mapping's content, or -1.
func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}
