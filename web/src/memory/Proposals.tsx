import { FilePen, GraduationCap, Lightbulb } from "lucide-react";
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
import { authorOf } from "./Entries";

type Lesson = Schema<"Lesson">;

const statuses = { pending: "Waiting", accepted: "Accepted", rejected: "Rejected", reverted: "Reverted" };
const tones = { pending: "accent", accepted: "good", rejected: "plain", reverted: "plain" } as const;

export const Standing = ({ lesson }: { lesson: Lesson }) => (
  <Badge tone={tones[lesson.status]}>{statuses[lesson.status]}</Badge>
);

/** In a list that is filtered by status, a row tells of its author in place of that. */
export function ProposalRow({ lesson, filtered }: { lesson: Lesson; filtered?: boolean }) {
  const { memory, edit } = lesson;
  return (
    <Row
      href={`/proposals/${lesson.id}`}
      icon={memory ? <Lightbulb /> : <FilePen />}
      title={memory ? <Ticked>{memory.text}</Ticked> : <code className="text-xs">{edit?.path?.join(".")}</code>}
      detail={lesson.reason}
      meta={
        <>
          {lesson.source.outside && <Badge tone="warn">From outside text</Badge>}
          {filtered ? (
            <>
              <Badge>{capital(lesson.target)}</Badge>
              <span>{authorOf(lesson.source)}</span>
              <Ago at={lesson.createdAt} className="text-right md:w-14" />
            </>
          ) : (
            <Standing lesson={lesson} />
          )}
        </>
      }
    />
  );
}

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
      {(lesson) => <ProposalRow filtered key={lesson.id} lesson={lesson} />}
    </PagedList>
  );
}
