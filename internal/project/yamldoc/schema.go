package yamldoc

import (
	"reflect"
)

type object = map[string]any

// Schema returns the JSON Schema of what Decode accepts for T, shorthands included.
func Schema[T any](title string) map[string]any {
	definitions := object{}
	schema := structSchema(reflect.TypeFor[T](), definitions)
	schema["$schema"], schema["title"], schema["$defs"] = "https://json-schema.org/draft/2020-12/schema", title, definitions
	schema["type"], schema["patternProperties"] = "object", object{"^" + extensionPrefix: true}
	return schema
}

func schemaOf(t reflect.Type, tag reflect.StructTag, definitions object) object {
	switch kind := t.Kind(); {
	case t == moneyType:
		return object{"type": []string{"number", "string", "null"}, "exclusiveMinimum": 0, "pattern": `^\$?[0-9.]+$`}
	case t == durationType:
		return object{"type": []string{"string", "null"}, "pattern": `^([0-9.]+(h|m|s|ms))+$`}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), tag, definitions)
	case kind == reflect.Slice:
		return object{"type": []string{"array", "string", "null"}, "items": schemaOf(t.Elem(), tag, definitions)}
	case kind == reflect.Map:
		schema := object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem(), "", definitions)}
		if key := tag.Get("listedBy"); key != "" {
			item := structSchema(t.Elem(), definitions)
			item["properties"].(object)[key] = object{"type": "string"}
			required, _ := item["required"].([]string)
			item["required"] = append(required, key)
			schema["type"], schema["items"] = []string{"object", "array", "null"}, item
		}
		return schema
	case kind == reflect.Struct:
		definitions[t.Name()] = structSchema(t, definitions)
		return object{"$ref": "#/$defs/" + t.Name()}
	case kind == reflect.Bool:
		return object{"type": []string{"boolean", "null"}}
	case kind != reflect.String:
		return object{"type": []string{"integer", "null"}, "minimum": 1}
	case tag.Get("enum") != "":
		choices := []any{}
		for _, choice := range words(tag, "enum") {
			choices = append(choices, choice)
		}
		return object{"enum": append(choices, nil)}
	}
	return object{"type": []string{"string", "number", "boolean", "null"}}
}

func structSchema(t reflect.Type, definitions object) object {
	properties := object{}
	schema := object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	var required []string
	for _, f := range fieldsOf(t) {
		property := schemaOf(f.typ, f.tag, definitions)
		if doc := f.tag.Get("doc"); doc != "" {
			property["description"] = doc
		}
		if properties[f.name] = property; f.tag.Get("required") != "" {
			required = append(required, f.name)
			schema["required"] = required
		}
	}
	if short, ok := shortField(t); ok {
		return object{"anyOf": []any{schema, properties[short.name]}}
	}
	return schema
}
