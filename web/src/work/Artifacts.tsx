import { Download, FileText, GitCommitHorizontal } from "lucide-react";
import { base, type Schema } from "~/api/client";
import { Preview } from "~/files/Preview";
import { bytes, words } from "~/lib/format";
import { LinkButton } from "~/ui/Button";
import { Dialog, openDialog } from "~/ui/Dialog";
import { List, NoAction, Row } from "~/ui/List";
import { Ago } from "~/ui/Text";

type Artifact = Schema<"Artifact">;

const hasContent = ({ kind }: Artifact) => kind !== "commit" && kind !== "checkpoint";
const contentOf = ({ id }: Artifact) => `${base}/artifacts/${id}/content`;

export function ArtifactPreview({ artifact, brief }: { artifact: Artifact; brief?: boolean }) {
  if (!hasContent(artifact) || (brief && artifact.size === 0)) return null;
  return (
    <Preview
      brief={brief}
      file={{ ...artifact, hash: artifact.contentHash }}
      content={contentOf(artifact)}
      preview={`${base}/artifacts/${artifact.id}/preview`}
    />
  );
}

function show(artifact: Artifact) {
  openDialog(
    <Dialog wide title={artifact.name}>
      <ArtifactPreview artifact={artifact} />
    </Dialog>,
  );
}

export function Artifacts({
  artifacts,
  detailOf,
}: {
  artifacts: Artifact[];
  detailOf?: (artifact: Artifact) => string | undefined;
}) {
  return (
    <List>
      {artifacts.map((artifact) => (
        <Row
          key={artifact.id}
          icon={artifact.kind === "commit" ? <GitCommitHorizontal /> : <FileText />}
          title={artifact.name}
          onPress={hasContent(artifact) ? () => show(artifact) : undefined}
          detail={detailOf?.(artifact)}
          meta={
            <>
              <span>{words(artifact.kind)}</span>
              {artifact.size > 0 && <span>{bytes(artifact.size)}</span>}
              <Ago at={artifact.provenance.endedAt} />
            </>
          }
          actions={
            hasContent(artifact) ? (
              <LinkButton
                look="quiet"
                icon={Download}
                aria-label={`Download ${artifact.name}`}
                download={artifact.name}
                href={contentOf(artifact)}
              />
            ) : (
              <NoAction />
            )
          }
        />
      ))}
    </List>
  );
}
