package yamldoc

import (
	"reflect"
	"strings"
	"sync"
)

// field is a key of a struct. These tags describe it, to Decode and to Schema:
//
//	json      its name
//	doc       its description
//	enum      the values that it, or each of its items, may have
//	aka       names that people try in its place
//	required  "true": it must be given
//	short     "true": a single value in place of the whole struct sets this field
//	listedBy  on a map: it may be written as a list, whose items hold their key under this name
type field struct {
	name  string
	index []int
	typ   reflect.Type
	tag   reflect.StructTag
}

func words(tag reflect.StructTag, key string) []string { return strings.Fields(tag.Get(key)) }

var fieldCache sync.Map

func fieldsOf(t reflect.Type) []field {
	if known, ok := fieldCache.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields = append(fields, field{name, f.Index, f.Type, f.Tag})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func shortField(t reflect.Type) (field, bool) {
	for _, f := range fieldsOf(t) {
		if f.tag.Get("short") != "" {
			return f, true
		}
	}
	return field{}, false
}

// Keys returns the keys of a struct, in their order.
func Keys[T any]() []string { return KeysOf(reflect.TypeFor[T]()) }
