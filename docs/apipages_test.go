package docs

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/api"
)

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func routesPage(document *huma.OpenAPI) string {
	sections := map[string]string{}
	for _, address := range sortedKeys(document.Paths) {
		item, route := document.Paths[address], strings.TrimPrefix(address, api.Prefix)
		subject, _, _ := strings.Cut(strings.TrimPrefix(route, "/projects/{project}/"), "/")
		if subject == "" {
			subject = strings.Split(route, "/")[1]
		}
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				sections[subject] += describeRoute(route, op)
			}
		}
	}
	var index []string
	var body strings.Builder
	for _, subject := range sortedKeys(sections) {
		index = append(index, link(subject, subject))
		fmt.Fprintf(&body, "\n## %s\n%s", subject, sections[subject])
	}
	return "# API routes\n\nAll are under `" + api.Prefix + "`. [API](../api.md) explains tokens, paging, errors and streams.\n\n" + strings.Join(index, " ·\n") + "\n" + body.String()
}

func describeRoute(route string, op *huma.Operation) string {
	const types = "types.md"
	var out strings.Builder
	fmt.Fprintf(&out, "\n**`%s %s`** %s\n\n", op.Method, route, prose(strings.TrimSpace(op.Summary+". "+op.Description)))
	for _, p := range op.Parameters {
		if p.In != "path" {
			fmt.Fprintf(&out, "- %s `%s`: %s\n", map[string]string{"query": "Query", "header": "Header"}[p.In], p.Name,
				strings.TrimSpace(typeOf(p.Schema, types)+". "+notes(p.Schema, p.Required)))
		}
	}
	content := func(media map[string]*huma.MediaType) string {
		var forms []string
		for _, mediaType := range sortedKeys(media) {
			if mediaType == "application/json" {
				forms = append(forms, typeOf(media[mediaType].Schema, types))
			} else {
				forms = append(forms, "`"+mediaType+"`")
			}
		}
		return strings.Join(forms, " or ")
	}
	if op.RequestBody != nil {
		fmt.Fprintf(&out, "- Body: %s\n", content(op.RequestBody.Content))
	}
	for _, status := range sortedKeys(op.Responses) {
		if status < "300" {
			out.WriteString(strings.TrimSuffix("- Answer "+status+": "+content(op.Responses[status].Content), ": ") + "\n")
		}
	}
	return out.String()
}

func typesPage(document *huma.OpenAPI) string {
	var out strings.Builder
	out.WriteString("# API types\n\nThe bodies and answers of the [routes](api.md). A field in bold must be sent, or is always in an answer.\n")
	schemas := document.Components.Schemas.Map()
	for _, name := range sortedKeys(schemas) {
		schema := schemas[name]
		var rows [][]string
		for _, field := range sortedKeys(schema.Properties) {
			label, property := "`"+field+"`", schema.Properties[field]
			if slices.Contains(schema.Required, field) {
				label = "**" + label + "**"
			}
			rows = append(rows, []string{label, typeOf(property, ""), notes(property, false)})
		}
		fmt.Fprintf(&out, "\n## %s\n%s", name, table([]string{"Field", "Type", "Notes"}, rows))
	}
	return out.String()
}

// typeOf names a schema's type, with links to the named ones, which are on page.
func typeOf(schema *huma.Schema, page string) string {
	if schema == nil {
		return "any"
	}
	values, isMap := schema.AdditionalProperties.(*huma.Schema)
	switch {
	case schema.Ref != "":
		name := path.Base(schema.Ref)
		return "[" + name + "](" + page + "#" + anchor(name) + ")"
	case len(schema.Enum) > 0:
		var choices []string
		for _, choice := range schema.Enum {
			choices = append(choices, fmt.Sprintf("`%q`", choice))
		}
		return strings.Join(choices, ", ")
	case schema.Items != nil:
		return "list of " + typeOf(schema.Items, page)
	case isMap:
		return "map of " + typeOf(values, page)
	case schema.Format == "date-time":
		return "time"
	case schema.Type == "":
		return "any"
	}
	return schema.Type
}

func notes(schema *huma.Schema, required bool) string {
	var said []string
	if required {
		said = append(said, "Required.")
	}
	if schema.Description != "" {
		said = append(said, prose(schema.Description))
	}
	if schema.Maximum != nil {
		said = append(said, fmt.Sprintf("At most %v.", *schema.Maximum))
	}
	if schema.Default != nil {
		said = append(said, fmt.Sprintf("Default: %v.", schema.Default))
	}
	return strings.Join(said, " ")
}
