package payload

import (
	"encoding/json"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/tidwall/gjson"
)

// part is a value in a payload that is decoded only once an expression reaches it.
// Decoded whole, a payload would take fifteen times its size.
type part struct {
	text  string // valid JSON
	depth int
	kept  ref.Val
}

const (
	// smallPart is the size up to which a part is decoded anew at each use, and not kept.
	smallPart = 2 << 10
	// deepPart is the depth from which a part is decoded whole, since each level that is opened scans all below it.
	deepPart = 8
)

// parts lets CEL read a *part.
type parts struct{}

// NativeToValue implements types.Adapter.
func (parts) NativeToValue(value any) ref.Val {
	p, isPart := value.(*part)
	switch {
	case !isPart:
		return types.DefaultTypeAdapter.NativeToValue(value)
	case len(p.text) <= smallPart:
		return p.whole()
	case p.kept == nil:
		p.kept = p.opened()
	}
	return p.kept
}

func (p *part) opened() ref.Val {
	parsed, fields, items := gjson.Parse(p.text), map[string]any{}, []*part{}
	if p.depth >= deepPart || parsed.Type != gjson.JSON {
		return p.whole()
	}
	parsed.ForEach(func(key, value gjson.Result) bool {
		if inner := (&part{text: value.Raw, depth: p.depth + 1}); key.Type == gjson.String {
			fields[key.Str] = inner
		} else {
			items = append(items, inner)
		}
		return true
	})
	if parsed.IsArray() {
		return types.NewDynamicList(parts{}, items)
	}
	return types.NewStringInterfaceMap(parts{}, fields)
}

func (p *part) whole() ref.Val {
	var value any
	decoder := json.NewDecoder(strings.NewReader(p.text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(withNumbers(value))
}
