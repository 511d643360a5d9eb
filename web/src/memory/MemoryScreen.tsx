import { Plus } from "lucide-react";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { usePathParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Button } from "~/ui/Button";
import { openDialog } from "~/ui/Dialog";
import { Page, Toolbar } from "~/ui/Page";
import { Tabs } from "~/ui/Tabs";
import { Entries, EntryFilters, NewEntry } from "./Entries";
import { Postmortems } from "./Postmortem";
import { ProposalFilter, Proposals } from "./Proposals";

export default function MemoryScreen() {
  const [project, tab] = [useProject(), usePathParam("tab")];
  const waiting = usePages("/proposals", { project, status: "pending" }, (cursor) =>
    api.GET("/projects/{project}/proposals", { params: { path: { project }, query: { cursor } } }),
  );
  const tabs = [
    { id: "", label: "Entries" },
    { id: "proposals", label: "Proposals", count: waiting.data?.length },
    { id: "postmortems", label: "Postmortems" },
  ];
  return (
    <Page
      title="Memory"
      actions={
        <Button look="primary" icon={Plus} onPress={() => openDialog(<NewEntry project={project} />)}>
          New entry
        </Button>
      }
      bar={<Tabs base={`/p/${project}/memory`} current={tab} tabs={tabs} />}
    >
      {tab !== "postmortems" && <Toolbar>{tab === "proposals" ? <ProposalFilter /> : <EntryFilters />}</Toolbar>}
      {tab === "proposals" ? <Proposals /> : tab === "postmortems" ? <Postmortems /> : <Entries />}
    </Page>
  );
}
