import { useApi } from "~/api/client";

/** JsonSchema is the part of JSON Schema that agentos.schema.json and the API's own schemas use. */
export type JsonSchema = {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  anyOf?: JsonSchema[];
  type?: string | string[];
  enum?: (string | null)[];
  description?: string;
  pattern?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  additionalProperties?: JsonSchema | boolean;
};

export type Shape = { description?: string } & (
  | { is: "text" | "number" | "flag" }
  | { is: "choice"; choices: string[] }
  | { is: "list"; of: () => Shape }
  | { is: "map"; of: () => Shape }
  | { is: "record"; fields: Record<string, () => Shape>; required: string[] }
);

/** shapeOf reads a schema as the long form of what it describes, without its shorthands. Parts are lazy, as a schema may hold itself. */
export function shapeOf(schema: JsonSchema, definitions: Record<string, JsonSchema>): Shape {
  const inner = schema.$ref ? definitions[schema.$ref.split("/").at(-1) ?? ""] : schema.anyOf?.[0];
  const { description, properties, additionalProperties: values, items } = schema;
  if (inner) return { ...shapeOf(inner, definitions), description };
  const part = (of: JsonSchema) => () => shapeOf(of, definitions);
  const type = [schema.type].flat()[0];
  if (schema.enum) return { is: "choice", description, choices: schema.enum.filter((choice) => choice !== null) };
  if (properties) {
    const fields = Object.fromEntries(
      Object.entries(properties).flatMap(([key, field]) => (key === "$schema" ? [] : [[key, part(field)]])),
    );
    return { is: "record", description, fields, required: schema.required ?? [] };
  }
  if (typeof values === "object") return { is: "map", description, of: part(values) };
  if (items) return { is: "list", description, of: part(items) };
  return { is: type === "boolean" ? "flag" : type === "number" || type === "integer" ? "number" : "text", description };
}

export const forever = { staleTime: Number.POSITIVE_INFINITY, meta: { costly: true } };

/** useShape describes a key of agentos.yml or, for a section of entries, one entry. */
export function useShape(key: string) {
  const query = useApi("get", "/agentos.schema.json", {}, forever);
  const schema = query.data as JsonSchema | undefined;
  const whole = schema && shapeOf(schema.properties?.[key] ?? {}, schema.$defs ?? {});
  return { ...query, data: whole?.is === "map" ? whole.of() : whole };
}
