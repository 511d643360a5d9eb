import { Package } from "lucide-react";
import { Body } from "~/ui/Page";
import { Empty } from "~/ui/States";
import { Artifacts } from "./Artifacts";
import { attemptNames, type Work } from "./work";

export default function ArtifactsView({ work: { run } }: { work: Work }) {
  if (!run.artifacts?.length) {
    return (
      <Empty icon={Package} title="No artifacts yet">
        Commits, the logs of checks and what agents attach are kept here.
      </Empty>
    );
  }
  const names = attemptNames(run);
  return (
    <Body narrow>
      <Artifacts
        artifacts={run.artifacts.toReversed()}
        detailOf={(artifact) => names.get(artifact.producerAttemptId)}
      />
    </Body>
  );
}
