import { useState } from "react";
import { api, type Schema } from "~/api/client";
import { useGo } from "~/lib/url";
import { FormDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";
import { folderOf, screenOf, within, write } from "./paths";

export function NewPath({ project, folder, kind }: { project: string; folder: string; kind: "file" | "folder" }) {
  const go = useGo();
  const [name, setName] = useState("");
  const path = within(folder, name);
  const make = () =>
    kind === "file"
      ? write(project, path, "")
      : api.PUT("/projects/{project}/files/folders", { params: { path: { project }, query: { path } } });
  return (
    <FormDialog
      title={`New ${kind}`}
      note={`In ${folder}`}
      submit="Create"
      action={make}
      after={({ data }) => go(screenOf(project, data?.path ?? path, kind === "file" ? "edit" : undefined))}
    >
      <TextField label="Name" required autoFocus code value={name} onChange={setName} />
    </FormDialog>
  );
}

export function Remove({ project, file }: { project: string; file: Pick<Schema<"File">, "path" | "folder"> }) {
  const go = useGo();
  return (
    <FormDialog
      danger
      title={`Delete ${file.path}?`}
      note={`${file.folder ? "All that is in it goes too. " : ""}This cannot be undone.`}
      submit="Delete"
      action={async () => {
        await api.DELETE("/projects/{project}/files/content", {
          params: { path: { project }, query: { path: file.path, recursive: file.folder } },
        });
        go(screenOf(project, folderOf(file.path)), true);
      }}
    />
  );
}
