import {
  ArrowRightLeft,
  Ban,
  CornerDownRight,
  Gauge,
  GitFork,
  Hand,
  MessageSquare,
  OctagonX,
  Pause,
  Play,
  RotateCcw,
  Scale,
  Workflow,
} from "lucide-react";
import { api, byId } from "~/api/client";
import { useAction } from "~/api/useAction";
import { FollowUp } from "~/goals/FollowUp";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Menu } from "~/ui/Menu";
import { PlaceHold } from "./Holds";
import { Limits } from "./Limits";
import { type Order, OrderDialog, orders } from "./OrderDialog";
import { MessageDialog } from "./Thread";
import { isOver, type Work } from "./work";

const orderIcons = {
  retry: RotateCcw,
  fork: GitFork,
  handoff: ArrowRightLeft,
  "revise-plan": Workflow,
  escalate: Hand,
};

function Cancel({ work }: { work: Work }) {
  return (
    <FormDialog
      danger
      title={`Cancel “${work.run.title}”?`}
      note="This ends it for good. The work so far stays on its branch."
      submit="Cancel it"
      action={() => api.POST("/runs/{id}/cancel", byId(work.run.id))}
    />
  );
}

/** Commands offers what the run's status allows. */
export function Commands({ work }: { work: Work }) {
  const { kind, id, run } = work;
  const pause = useAction(async () => void (await api.POST(`/${kind}/{id}/pause`, byId(id))));
  const resume = useAction(async () => void (await api.POST(`/${kind}/{id}/resume`, { ...byId(id), body: {} })));
  const stop = useAction(() => api.POST("/goals/{id}/stop", byId(id)));
  const going = run.status === "active" || run.status === "blocked";
  const steerable = run.approved && !isOver(work);
  const order = (name: Order) => ({
    label: `${orders[name].title}…`,
    icon: orderIcons[name],
    run: () => openDialog(<OrderDialog work={work} order={name} />),
  });
  return (
    <>
      {run.status === "active" && (
        <Button icon={Pause} isPending={pause.isPending || !!run.ending} onPress={() => pause.mutate()}>
          <span className="max-md:sr-only">Pause</span>
        </Button>
      )}
      {run.status === "paused" && (
        <Button look="primary" icon={Play} isPending={resume.isPending} onPress={() => resume.mutate()}>
          Resume
        </Button>
      )}
      {run.status === "completed" && kind === "goals" && (
        <Button icon={CornerDownRight} onPress={() => openDialog(<FollowUp goal={id} />)}>
          <span className="max-md:sr-only">Follow up</span>
        </Button>
      )}
      <Menu
        label="More actions"
        commands={[
          steerable && {
            label: "Message the agent…",
            icon: MessageSquare,
            run: () => openDialog(<MessageDialog work={work} />),
          },
          steerable && { label: "Change limits…", icon: Gauge, run: () => openDialog(<Limits work={work} />) },
          steerable && order("retry"),
          steerable && order("fork"),
          steerable && order("handoff"),
          steerable && kind === "goals" && order("revise-plan"),
          steerable && order("escalate"),
          { label: "Place a legal hold…", icon: Scale, run: () => openDialog(<PlaceHold on={{ subject: run.id }} />) },
          going && kind === "goals" && { label: "Stop", icon: OctagonX, run: () => stop.mutate() },
          !isOver(work) && { label: "Cancel…", icon: Ban, danger: true, run: () => openDialog(<Cancel work={work} />) },
        ]}
      />
    </>
  );
}
