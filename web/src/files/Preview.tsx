import { useQuery } from "@tanstack/react-query";
import { Download, FileQuestion } from "lucide-react";
import { fetchText } from "~/api/client";
import { bytes } from "~/lib/format";
import { LinkButton } from "~/ui/Button";
import { Output } from "~/ui/Output";
import { Empty, Loaded } from "~/ui/States";
import { Prose } from "~/ui/Text";

type Described = { name: string; size: number; mimeType?: string; hash?: string };

/** A longer file is downloaded, and not shown or edited. */
const longestText = 2_000_000;

/** useText reads a file that is short enough. Its data is null if that is no text in UTF-8. */
export function useText(file: Described, content: string) {
  return useQuery({
    queryKey: ["text", content, file.hash],
    queryFn: () => (file.size > longestText ? null : fetchText(content)),
    meta: { costly: true },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 10_000,
  });
}

type Props = {
  file: Described;
  /** The address of its bytes. */
  content: string;
  /** The address that serves it under a policy which lets nothing in it run or load. */
  preview: string;
  brief?: boolean;
};

function Text({ file, content, brief }: Props) {
  return (
    <Loaded query={useText(file, content)}>
      {(text) => {
        if (text === null) {
          const download = (
            <LinkButton icon={Download} download={file.name} href={content}>
              Download {bytes(file.size)}
            </LinkButton>
          );
          return brief ? download : <Empty icon={FileQuestion} title="This file has no preview" action={download} />;
        }
        if (/\.(md|markdown)$/i.test(file.name))
          return <Prose className="rounded-lg border bg-raised p-4">{text}</Prose>;
        return <Output lines={brief ? 12 : 5000}>{text || "(empty)"}</Output>;
      }}
    </Loaded>
  );
}

/** Preview shows what an agent may have written. None of it can run, or reach the app's origin. */
export function Preview(props: Props) {
  const { name, mimeType = "" } = props.file;
  if (mimeType.startsWith("image/"))
    return <img src={props.preview} alt={name} className="max-w-full rounded-lg border" />;
  if (/^(text\/html|audio\/|video\/)/.test(mimeType))
    return (
      <iframe
        sandbox=""
        src={props.preview}
        title={`Preview of ${name}`}
        className="h-[65dvh] w-full rounded-lg border bg-white"
      />
    );
  return <Text {...props} />;
}
