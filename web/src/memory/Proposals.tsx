import { GraduationCap } from "lucide-react";
import { api, type Schema } from "~/api/client";
import { usePages } from "~/api/usePages";
import { capital } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { Row } from "~/ui/List";
import { Empty, PagedList } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { Ago, Ticked } from "~/ui/Text";

type Lesson = Schema<"Lesson">;

const tones = { pending: "accent", accepted: "good", rejected: "plain", reverted: "plain" } as const;

export const Standing = ({ lesson }: { lesson: Lesson }) => (
  <Badge tone={tones[lesson.status]}>{capital(lesson.status)}</Badge>
);

export function ProposalRow({ lesson }: { lesson: Lesson }) {
  return (
    <Row
      href={`/proposals/${lesson.id}`}
      icon={<GraduationCap />}
      title={<Ticked>{lesson.memory?.text ?? lesson.edit?.path?.join(".")}</Ticked>}
      detail={lesson.reason}
      meta={
        <>
          {lesson.source.outside && <Badge tone="warn">From outside text</Badge>}
          <Standing lesson={lesson} />
          <span>
            {capital(lesson.target)} · {lesson.source.name}
          </span>
          <Ago at={lesson.createdAt} />
        </>
      }
    />
  );
}

const statuses = { pending: "Waiting", accepted: "Accepted", rejected: "Rejected", reverted: "Reverted" };

export function ProposalFilter() {
  const [status, setStatus] = useQueryParam("status", "pending");
  return <Filter label="Status" options={statuses} value={status} onChange={setStatus} />;
}

export function Proposals() {
  const project = useProject();
  const status = useQueryParam("status", "pending")[0] as Lesson["status"];
  const lessons = usePages("/proposals", { project, status }, (cursor) =>
    api.GET("/projects/{project}/proposals", { params: { path: { project }, query: { status, cursor } } }),
  );
  return (
    <PagedList
      query={lessons}
      empty={
        <Empty icon={GraduationCap} title="No proposals">
          What agents and postmortems propose waits here. No work waits on it, and nothing applies until you accept.
        </Empty>
      }
    >
      {(lesson) => <ProposalRow key={lesson.id} lesson={lesson} />}
    </PagedList>
  );
}
