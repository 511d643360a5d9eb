import { api, base, rawBody } from "~/api/client";
import { withQuery } from "~/lib/url";

export const within = (folder: string, name: string) => `${folder.replace(/\/$/, "")}/${name}`;
export const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/")) || "/";
export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const screenOf = (project: string, path: string, mode?: "edit") =>
  withQuery(`/p/${project}/files`, { path: path === "/" ? "" : path, mode });
export const addressOf = (project: string, path: string, what: "content" | "preview") =>
  withQuery(`${base}/projects/${project}/files/${what}`, { path });

/** write replaces the file only if it still has the hash or, given none, only if it does not exist. */
export const write = (project: string, path: string, content: Blob | string, hash?: string) =>
  api.PUT("/projects/{project}/files/content", {
    params: { path: { project }, query: { path }, header: hash ? { "If-Match": hash } : { "If-None-Match": "*" } },
    ...rawBody(content),
  });
