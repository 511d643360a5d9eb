import { Download, FilePlus, FileText, Folder, FolderOpen, FolderPlus, Trash2, Upload } from "lucide-react";
import { DropZone, FileTrigger } from "react-aria-components";
import { api, hasStatus, Problem } from "~/api/client";
import { useAction } from "~/api/useAction";
import { usePages } from "~/api/usePages";
import { bytes } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Button, LinkButton } from "~/ui/Button";
import { openDialog } from "~/ui/Dialog";
import { List, Row } from "~/ui/List";
import { Page } from "~/ui/Page";
import { Empty, Loaded, More } from "~/ui/States";
import { Ago } from "~/ui/Text";
import { NewPath, Remove } from "./dialogs";
import { FileView } from "./FileView";
import { addressOf, folderOf, nameOf, screenOf, within, write } from "./paths";

async function upload(project: string, folder: string, files: File[]) {
  for (const file of files) {
    const path = within(folder, file.name);
    await write(project, path, file).catch((error) => {
      if (!hasStatus(error, 412)) throw error;
      if (!confirm(`${path} exists. Replace it?`)) throw new Problem(`${file.name} was not uploaded`);
      return write(project, path, file, "*");
    });
  }
}

function Listing({ project, path }: { project: string; path: string }) {
  const listing = usePages("/files", { project, path }, (cursor) =>
    api.GET("/projects/{project}/files", { params: { path: { project }, query: { path, cursor, limit: 200 } } }),
  );
  const send = useAction((files: File[]) => upload(project, path, files), { done: "Uploaded" });
  const only = listing.data?.[0];
  if (only && !only.folder && only.path === path) return <FileView project={project} file={only} />;
  const above = folderOf(path);
  const actions = listing.data && (
    <>
      <Button
        look="quiet"
        icon={FolderPlus}
        aria-label="New folder"
        onPress={() => openDialog(<NewPath project={project} folder={path} kind="folder" />)}
      />
      <Button
        look="quiet"
        icon={FilePlus}
        aria-label="New file"
        onPress={() => openDialog(<NewPath project={project} folder={path} kind="file" />)}
      />
      <FileTrigger allowsMultiple onSelect={(files) => send.mutate([...(files ?? [])])}>
        <Button look="primary" icon={Upload} isPending={send.isPending}>
          Upload
        </Button>
      </FileTrigger>
    </>
  );
  return (
    <Page
      title={nameOf(path) || "Files"}
      parent={path === "/" ? undefined : { label: above === "/" ? "Files" : above, href: screenOf(project, above) }}
      actions={actions}
    >
      <DropZone
        aria-label="Drop files here to upload them"
        className="min-h-[70dvh] data-drop-target:bg-accent-tint"
        onDrop={async ({ items }) =>
          send.mutate(await Promise.all(items.flatMap((item) => (item.kind === "file" ? [item.getFile()] : []))))
        }
      >
        <Loaded query={listing}>
          {(files) =>
            files.length === 0 ? (
              <Empty icon={FolderOpen} title="This folder is empty">
                Drop files here. Agents reach only the folders that they are granted.
              </Empty>
            ) : (
              <List flush>
                {files
                  .toSorted((a, b) => Number(b.folder) - Number(a.folder))
                  .map((file) => (
                    <Row
                      key={file.path}
                      href={screenOf(project, file.path)}
                      icon={file.folder ? <Folder className="text-accent" /> : <FileText />}
                      title={file.name}
                      meta={
                        !file.folder && (
                          <>
                            <span>{file.updatedBy}</span>
                            <span className="text-right md:w-14">{bytes(file.size)}</span>
                            {file.updatedAt && <Ago at={file.updatedAt} className="text-right md:w-14" />}
                          </>
                        )
                      }
                      actions={
                        <>
                          {!file.folder && (
                            <LinkButton
                              look="quiet"
                              icon={Download}
                              aria-label={`Download ${file.name}`}
                              download={file.name}
                              href={addressOf(project, file.path, "content")}
                            />
                          )}
                          <Button
                            look="quiet"
                            icon={Trash2}
                            aria-label={`Delete ${file.name}`}
                            onPress={() => openDialog(<Remove project={project} file={file} />)}
                          />
                        </>
                      }
                    />
                  ))}
              </List>
            )
          }
        </Loaded>
        <More query={listing} />
      </DropZone>
    </Page>
  );
}

export default function FilesScreen() {
  const [path] = useQueryParam("path", "/");
  return <Listing key={path} project={useProject()} path={path} />;
}
