import { ArrowUpRight, Bell, Inbox, MousePointerClick, Stamp } from "lucide-react";
import { byId, useApi } from "~/api/client";
import { useGo, usePathParam, useQueryParam, withQuery } from "~/lib/url";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { Link } from "~/ui/Link";
import { List, Row } from "~/ui/List";
import { Body, Page } from "~/ui/Page";
import { Empty, Loaded, More } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { Ago } from "~/ui/Text";
import { cx } from "~/ui/tone";
import { subjectOf } from "~/work/links";
import { ItemRow } from "./ItemRow";
import { Question } from "./Question";
import { useApprovals } from "./useApprovals";
import { byUrgency, type Shelf, useInbox } from "./useInbox";

const shelves: Record<Shelf, string> = { open: "Open", answered: "Answered", closed: "Closed" };

function Opened({ id }: { id: string }) {
  const go = useGo();
  return (
    <Loaded query={useApi("get", "/inbox/{id}", byId(id))}>
      {(item) => (
        <Body narrow>
          {item.runId && (
            <Link
              href={subjectOf(item)}
              className="mb-4 flex w-fit max-w-full items-center gap-1 text-soft hover:text-ink"
            >
              <span className="truncate">{item.title}</span> <ArrowUpRight className="size-3.5" />
            </Link>
          )}
          <Question item={item} after={() => go("/inbox")} />
        </Body>
      )}
    </Loaded>
  );
}

export default function InboxScreen() {
  const id = usePathParam("item");
  const [shelf, setShelf] = useQueryParam("status", "open");
  const inbox = useInbox(shelf as Shelf);
  const status = shelf === "open" ? "" : shelf;
  const notifications = (
    <LinkButton href={`/p/${useProject()}/settings/devices`} look="quiet" icon={Bell} aria-label="Notifications" />
  );
  const waiting = useApprovals();
  const approvals = status ? [] : waiting;
  const split = !!id || !!inbox.data?.length || approvals.length > 0;
  return (
    <Page
      fixed
      title={id ? "Decision" : "Inbox"}
      parent={id ? { label: "Inbox", href: withQuery("/inbox", { status }) } : undefined}
      actions={notifications}
    >
      <div className="flex min-h-0 flex-1">
        <div className={cx("w-full shrink-0 overflow-y-auto", split && "lg:w-96 lg:border-r", id && "max-lg:hidden")}>
          <div className="border-b px-4 py-2 md:px-6">
            <Filter label="Status" options={shelves} value={shelf} onChange={setShelf} />
          </div>
          <Loaded query={inbox}>
            {(items) =>
              items.length + approvals.length === 0 ? (
                <Empty icon={Inbox} title={status ? `No ${status} decisions` : "Nothing needs you"}>
                  Only decisions come here: questions, approvals and results to judge.
                </Empty>
              ) : (
                <List flush>
                  {(status ? items : byUrgency(items)).map((item) => (
                    <ItemRow
                      stacked
                      key={item.id}
                      item={item}
                      href={withQuery(`/inbox/${item.id}`, { status })}
                      current={item.id === id}
                    />
                  ))}
                  {approvals.map((goal) => (
                    <Row
                      stacked
                      key={goal.id}
                      href={`/goals/${goal.id}`}
                      icon={<Stamp />}
                      title="Approve its criteria, authority and caps?"
                      detail={goal.title}
                      meta={
                        <>
                          <span>Goal to approve</span>
                          <Ago at={goal.updatedAt} />
                        </>
                      }
                    />
                  ))}
                </List>
              )
            }
          </Loaded>
          <More query={inbox} />
        </div>
        {split && (
          <div
            key={id}
            className={cx("relative min-w-0 flex-1 overflow-y-auto", !id && "content-center max-lg:hidden")}
          >
            {id ? (
              <Opened id={id} />
            ) : (
              <Empty icon={MousePointerClick} title="Choose a decision">
                {!status && "The most urgent is first."}
              </Empty>
            )}
          </div>
        )}
      </div>
    </Page>
  );
}
