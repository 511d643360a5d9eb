import { Activity } from "lucide-react";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { capital } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { EventIcon } from "~/log/EventRow";
import { useProject } from "~/shell/project";
import { Row } from "~/ui/List";
import { Page } from "~/ui/Page";
import { Empty, PagedList } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { Ago, Ticked } from "~/ui/Text";
import { subjectOf } from "~/work/links";

const milestones = "run.status,run.operator,evaluation,inbox,thread,refused,warning";

const kinds = {
  "": "Milestones",
  decision: "Decisions",
  "attempt.started,attempt.ended": "Attempts",
  "check,evaluation": "Checks",
  "inbox,thread,run.operator": "With you",
  "refused,warning": "Blocked and warnings",
};

export default function ActivityScreen() {
  const [type, setType] = useQueryParam("type");
  const query = { project: useProject(), type: [type || milestones] };
  const activity = usePages("/activity", query, (cursor) =>
    api.GET("/activity", { params: { query: { ...query, cursor } } }),
  );
  return (
    <Page title="Activity" bar={<Filter label="Kind" options={kinds} value={type} onChange={setType} />}>
      <PagedList
        query={activity}
        empty={
          <Empty icon={Activity} title="No activity yet">
            What happens in any run shows here, as it happens.
          </Empty>
        }
      >
        {(event) => (
          <Row
            key={`${event.runId} ${event.seq}`}
            href={`${subjectOf(event)}/log?at=${event.seq}`}
            icon={<EventIcon event={event} />}
            title={
              <span className="font-normal">
                <Ticked>{capital(event.text || event.type)}</Ticked>
              </span>
            }
            meta={
              <>
                <span className="max-w-60 truncate">{event.title}</span>
                <Ago at={event.at} className="text-right md:w-14" />
              </>
            }
          />
        )}
      </PagedList>
    </Page>
  );
}
