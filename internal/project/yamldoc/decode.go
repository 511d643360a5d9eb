package yamldoc

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"agentos/internal/domain"
)

// extensionPrefix starts the top-level keys that are ignored, as a home for anchors.
const extensionPrefix = "x-"

// Decode lays the file over the struct that into points to, and notes what does not fit.
//
// A struct or a map gains the keys that the file gives; any other value is replaced.
// Nothing that into shares with another value is changed. A key without a value
// makes a list empty, so that removing a list's last item never brings back a
// default, and leaves anything else as it was. Numbers must be above zero.
func (d *Doc) Decode(into any) { d.decode(d.root, reflect.ValueOf(into).Elem(), nil, "") }

// Unmarshal is Decode by the YAML library's own rules and tags, and fails at an unknown key. As with Decode, quotes around a number do no harm.
func (d *Doc) Unmarshal(into any) error {
	unquote(d.root)
	return d.root.Load(into, yaml.WithKnownFields())
}

var numberOrTruth = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d+)?|true|false)$`)

func unquote(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && numberOrTruth.MatchString(n.Value) {
		n.Style, n.Tag = 0, ""
	}
	for _, child := range n.Content {
		unquote(child)
	}
}

func (d *Doc) decode(n *yaml.Node, v reflect.Value, at Path, tag reflect.StructTag) {
	switch kind := v.Kind(); {
	case kind == reflect.Slice:
		d.list(n, v, at, tag)
	case isNull(n), isBlank(n) && !isFreeText(v.Type(), tag):
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), at, tag)
	case kind == reflect.Map:
		d.entries(n, v, at, tag)
	case kind == reflect.Struct:
		d.fields(n, v, at)
	case n.Kind != yaml.ScalarNode:
		d.Fault(at, `must be a single value; put text that holds ": " or starts with { or [ in quotes`)
	default:
		d.scalar(n.Value, v, at, tag)
	}
}

func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" }

func isFreeText(t reflect.Type, tag reflect.StructTag) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.String && tag.Get("enum") == ""
}

func (d *Doc) list(n *yaml.Node, v reflect.Value, at Path, tag reflect.StructTag) {
	var items []*yaml.Node
	switch {
	case isNull(n) || isBlank(n):
	case n.Kind == yaml.SequenceNode:
		items = n.Content
	case n.Kind == yaml.ScalarNode:
		for item := range strings.SplitSeq(n.Value, ", ") {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.TrimSpace(item)})
		}
	default:
		d.Fault(at, "must be a list, such as [a, b] or lines that start with -")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if isNull(item) || isBlank(item) {
			d.Fault(at.To(i), "this item is empty")
		}
		d.decode(item, v.Index(i), at.To(i), tag)
	}
}

func (d *Doc) entries(n *yaml.Node, v reflect.Value, at Path, tag reflect.StructTag) {
	if key := tag.Get("listedBy"); key != "" && n.Kind == yaml.SequenceNode {
		d.keyBy(n, key, at)
	}
	if n.Kind != yaml.MappingNode {
		if n.Kind == yaml.ScalarNode || len(n.Content) > 0 {
			d.Fault(at, "must hold entries of the form name: value")
		}
		return
	}
	merged := reflect.MakeMapWithSize(v.Type(), v.Len()+len(n.Content)/2)
	for key, value := range v.Seq2() {
		merged.SetMapIndex(key, value)
	}
	for i := 0; i < len(n.Content); i += 2 {
		name := n.Content[i].Value
		key, entry := reflect.ValueOf(name), reflect.New(v.Type().Elem()).Elem()
		if before := merged.MapIndex(key); before.IsValid() {
			entry.Set(before)
		}
		if d.decode(n.Content[i+1], entry, at.To(name), ""); entry.Kind() == reflect.Struct {
			d.require(entry, at.To(name))
		}
		merged.SetMapIndex(key, entry)
	}
	v.Set(merged)
}

// keyBy turns a list into the mapping that it stands for.
func (d *Doc) keyBy(list *yaml.Node, key string, at Path) {
	var entries []*yaml.Node
	seen := map[string]bool{}
	for place, item := range list.Content {
		i := keyIndex(item, key)
		if i < 0 || seen[item.Content[i+1].Value] {
			d.Fault(at.To(place), "needs an %s of its own", key)
			continue
		}
		seen[item.Content[i+1].Value] = true
		entries = append(entries, item.Content[i+1], item)
		item.Content = slices.Delete(item.Content, i, i+2)
	}
	list.Kind, list.Content = yaml.MappingNode, entries
}

func (d *Doc) fields(n *yaml.Node, v reflect.Value, at Path) {
	if short, ok := shortField(v.Type()); ok && n.Kind == yaml.ScalarNode {
		d.decode(n, v.FieldByIndex(short.index), at.To(short.name), short.tag)
		d.require(v, at)
		return
	}
	fields := fieldsOf(v.Type())
	if n.Kind != yaml.MappingNode {
		d.Fault(at, "must hold keys such as %s", fields[0].name)
		return
	}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i].Value
		if place := slices.IndexFunc(fields, func(f field) bool { return f.name == key }); place >= 0 {
			d.decode(n.Content[i+1], v.FieldByIndex(fields[place].index), at.To(key), fields[place].tag)
		} else if len(at) > 0 || !strings.HasPrefix(key, extensionPrefix) {
			d.unknownKey(at, key, fields)
		}
	}
	d.require(v, at)
}

func (d *Doc) require(v reflect.Value, at Path) {
	for _, f := range fieldsOf(v.Type()) {
		if f.tag.Get("required") != "" && v.FieldByIndex(f.index).IsZero() {
			d.Fault(at.To(f.name), "is missing")
		}
	}
}

func (d *Doc) unknownKey(at Path, key string, fields []field) {
	var names []string
	for _, f := range fields {
		if slices.Contains(words(f.tag, "aka"), key) {
			d.Fault(at.To(key), "there is no key %q; did you mean %q?", key, f.name)
			return
		}
		names = append(names, f.name)
	}
	d.Unknown(at.To(key), "key", key, slices.Values(names))
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// scalar reads text as it is written, so that 1.10 or 007 can be a variable's value.
func (d *Doc) scalar(text string, v reflect.Value, at Path, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.String:
		if allowed := words(tag, "enum"); len(allowed) > 0 && !slices.Contains(allowed, text) {
			d.Unknown(at, "choice", text, slices.Values(allowed))
		} else if strings.ContainsRune(text, 0) {
			d.Fault(at, "holds a NUL character")
		}
		v.SetString(text)
	case reflect.Bool:
		truth, ok := truths[strings.ToLower(text)]
		if v.SetBool(truth); !ok {
			d.Fault(at, "must be true or false")
		}
	default:
		number, form, err := parseNumber(text, v.Type())
		if v.SetInt(number); err != nil || number <= 0 {
			d.Fault(at, "must be %s, above zero", form)
		}
	}
}

var (
	moneyType    = reflect.TypeFor[domain.Money]()
	durationType = reflect.TypeFor[domain.Duration]()
)

func parseNumber(text string, t reflect.Type) (number int64, form string, err error) {
	switch t {
	case moneyType:
		money, err := domain.ParseMoney(strings.TrimPrefix(text, "$"))
		return int64(money), "an amount of dollars such as 5 or 0.50", err
	case durationType:
		var duration domain.Duration
		err = duration.UnmarshalText([]byte(text))
		return int64(duration), "a duration such as 90s, 30m or 2h", err
	}
	number, err = strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	return number, "a whole number", err
}
