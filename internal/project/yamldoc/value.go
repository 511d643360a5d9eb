package yamldoc

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"agentos/internal/domain"
)

// Long returns what Decode filled in as JSON would decode it: without shorthands, and without the keys that are not set.
func Long(decoded any) any { return long(reflect.ValueOf(decoded)) }

func long(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer:
		return long(v.Elem())
	case reflect.Struct:
		keys := map[string]any{}
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !value.IsZero() {
				keys[f.name] = long(value)
			}
		}
		return keys
	case reflect.Map:
		entries := map[string]any{}
		for name, value := range v.Seq2() {
			entries[name.String()] = long(value)
		}
		return entries
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = long(v.Index(i))
		}
		return items
	case reflect.String:
		return v.String()
	case reflect.Bool:
		return v.Bool()
	default:
	}
	switch number := v.Interface().(type) {
	case domain.Money:
		return number.Dollars()
	case domain.Duration:
		return number.String()
	}
	return float64(v.Int())
}

// KeysOf is Keys for a type that is known only at run time. Any but a struct has none.
func KeysOf(t reflect.Type) (keys []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.name)
	}
	return keys
}

// Written returns what the file has at a path, with every single value as text, or nil.
func (d *Doc) Written(at Path) any {
	_, node := d.find(at)
	return written(node)
}

func written(n *yaml.Node) any {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = written(item)
		}
		return items
	case n.Kind == yaml.MappingNode:
		entries := map[string]any{}
		for key, value := range byKey(n) {
			entries[key] = written(value)
		}
		return entries
	}
	return n.Value
}

var notComment = regexp.MustCompile(`(?m)^\s*[^#\s]`)

// Merge applies a JSON merge patch to a file, one value at a time, so that the lines of the others stay as they are.
func Merge(name string, content []byte, patch map[string]any, under ...string) (_ []byte, err error) {
	// A file of comments alone has no node for them to hang on.
	if text := domain.SavedText(content); strings.TrimSpace(text) != "" && !notComment.MatchString(text) {
		added, err := Merge(name, nil, patch, under...)
		return append([]byte(strings.TrimSuffix(text, "\n")+"\n"), added...), err
	}
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		keys := append(slices.Clip(under), key)
		if inner, nested := patch[key].(map[string]any); nested {
			content, err = Merge(name, content, inner, keys...)
		} else {
			content, err = Set(name, content, keys, patch[key])
		}
		if err != nil {
			return nil, err
		}
	}
	return content, nil
}
