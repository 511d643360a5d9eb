import createFetchClient from "openapi-fetch";
import createQueryClient from "openapi-react-query";
import type { components, paths } from "./schema";

export const base = "/api/v1";

type Routes = { [Path in keyof paths as Path extends `${typeof base}${infer Rest}` ? Rest : never]: paths[Path] };

export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];

/** Problem is a failure with its cause as the message, and what to do about it. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly next = "",
    readonly status = 0,
    readonly code = "",
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof Problem && error.status === status;

/** send throws a Problem for every answer that is not a success. */
async function send(request: Request | string) {
  const response = await fetch(request).catch(() => {
    throw new Problem("The server cannot be reached", "Check your connection, and that AgentOS is running.");
  });
  if (response.ok) return response;
  const said: Partial<Schema<"Error">> = await response.json().catch(() => ({}));
  throw new Problem(said.detail ?? `The server answered ${response.status}`, said.next, response.status, said.code);
}

export const api = createFetchClient<Routes>({ baseUrl: base, fetch: send });

/** fetchText returns null for content that is not text in UTF-8. */
export async function fetchText(address: string) {
  const content = await (await send(address)).arrayBuffer();
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

export const { useQuery: useApi, queryOptions: apiQuery } = createQueryClient(api);

/** bodyOf unwraps an answer, which has a body because a failure throws. */
export const bodyOf = async <Body>(answer: Promise<{ data?: Body }>) => (await answer).data as Body;

export const byId = (id: string) => ({ params: { path: { id } } });
export const inProject = (project: string) => ({ params: { path: { project } } });
export const named = (project: string, name: string) => ({ params: { path: { project, name } } });

/** rawBody sends a file or a text as it is. */
export const rawBody = (content: Blob | string, type = "application/octet-stream") => ({
  headers: { "Content-Type": type },
  body: "",
  bodySerializer: () => content,
});
