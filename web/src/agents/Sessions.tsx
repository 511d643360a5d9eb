import { History } from "lucide-react";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { money, words } from "~/lib/format";
import { Row } from "~/ui/List";
import { Empty, PagedList } from "~/ui/States";
import { Ago, Ticked } from "~/ui/Text";

/** Sessions lists what an agent has worked on. Each row leads to that attempt's log. */
export function Sessions({ project, name }: { project: string; name: string }) {
  const query = { project, agent: name };
  const sessions = usePages("/sessions", query, (cursor) =>
    api.GET("/sessions", { params: { query: { ...query, cursor } } }),
  );
  const empty = (
    <Empty icon={History} title="No sessions yet">
      Each attempt of this agent is listed here.
    </Empty>
  );
  return (
    <PagedList query={sessions} empty={empty}>
      {(session) => (
        <Row
          key={session.id}
          href={`/runs/${session.runId}/log?attempt=${session.id}`}
          title={session.task ?? session.title}
          detail={session.end?.cause && <Ticked>{session.end.cause}</Ticked>}
          meta={
            <>
              <span>{words(session.phase)}</span>
              {session.status === "ended" && <span>{money(session.costUsd ?? 0)}</span>}
              <Ago at={session.createdAt} />
            </>
          }
        />
      )}
    </PagedList>
  );
}
