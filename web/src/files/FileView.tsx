import { Download, Pencil, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import type { Schema } from "~/api/client";
import { bytes } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useUnsaved } from "~/lib/useUnsaved";
import { Button, LinkButton } from "~/ui/Button";
import { openDialog } from "~/ui/Dialog";
import { TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Menu } from "~/ui/Menu";
import { Notice } from "~/ui/Notice";
import { Body, Page } from "~/ui/Page";
import { Ago } from "~/ui/Text";
import { Remove } from "./dialogs";
import { Preview, useText } from "./Preview";
import { addressOf, folderOf, screenOf, write } from "./paths";

type Props = { project: string; file: Schema<"File"> };
type Opened = { text: string; hash?: string };

function Editor({ project, file, opened, onClose }: Props & { opened: Opened; onClose: () => void }) {
  // A text area has only line feeds.
  const crlf = opened.text.includes("\r\n");
  const initial = opened.text.replaceAll("\r\n", "\n");
  const [text, setText] = useState(initial);
  useUnsaved(text !== initial);
  const save = () => write(project, file.path, crlf ? text.replaceAll("\n", "\r\n") : text, opened.hash);
  return (
    <Form
      sticky
      submit="Save"
      action={save}
      done="File saved"
      after={onClose}
      secondary={<Button onPress={onClose}>Discard</Button>}
    >
      <TextArea label="Content" hideLabel code autoFocus rows={18} value={text} onChange={setText} />
    </Form>
  );
}

export function FileView({ project, file }: Props) {
  const [mode, setMode] = useQueryParam("mode");
  const content = addressOf(project, file.path, "content");
  const text = useText(file, content).data;
  // The editor keeps the version that it opened, so that it cannot undo a change made meanwhile.
  const [opened, setOpened] = useState<Opened>();
  useEffect(() => {
    setOpened((held) =>
      mode === "edit" ? (held ?? (typeof text === "string" ? { text, hash: file.hash } : undefined)) : undefined,
    );
  }, [mode, text, file.hash]);
  const folder = folderOf(file.path);
  const actions = (
    <>
      {typeof text === "string" && !opened && (
        <Button icon={Pencil} onPress={() => setMode("edit")}>
          Edit
        </Button>
      )}
      <LinkButton icon={Download} aria-label="Download" download={file.name} href={content} />
      <Menu
        label="More actions"
        commands={[
          {
            label: "Delete…",
            icon: Trash2,
            danger: true,
            run: () => openDialog(<Remove project={project} file={file} />),
          },
        ]}
      />
    </>
  );
  return (
    <Page
      title={file.name}
      parent={{ label: folder === "/" ? "Files" : folder, href: screenOf(project, folder) }}
      actions={actions}
    >
      <Body narrow>
        <div className="space-y-3">
          <p className="text-soft text-xs">
            {bytes(file.size)} · changed by {file.updatedBy} {file.updatedAt && <Ago at={file.updatedAt} />}
          </p>
          {file.redacted && <Notice tone="warn" title="A secret was removed from this file when it was written" />}
          {opened ? (
            <Editor {...{ project, file, opened }} onClose={() => setMode("")} />
          ) : (
            <Preview
              file={file}
              content={content}
              preview={`${addressOf(project, file.path, "preview")}&v=${file.hash}`}
            />
          )}
        </div>
      </Body>
    </Page>
  );
}
