import { Check, Minus } from "lucide-react";
import type { Schema } from "~/api/client";
import { count, duration, money, percent, sentence } from "~/lib/format";
import { List, Row } from "~/ui/List";
import { routeIn } from "~/work/work";

function Figures({ estimate }: { estimate: Schema<"Estimate"> }) {
  return (
    <>
      <span title={`The chance that its work is good, after ${count(estimate.observed, "attempt")}`}>
        {percent(estimate.quality)} good
      </span>
      <span className="text-right md:w-20" title={`At worst ${money(estimate.worstUsd)}`}>
        about {money(estimate.costUsd)}
      </span>
      <span className="text-right md:w-7">{duration(estimate.time)}</span>
    </>
  );
}

/** Candidates lists routes with their estimates, and why each was passed over. */
export function Candidates({ candidates }: { candidates: Schema<"Candidate">[] | null }) {
  return (
    <List>
      {candidates?.map((route) => (
        <Row
          key={routeIn(route) + route.provider}
          wrap
          icon={route.chosen ? <Check role="img" aria-label="Chosen" className="text-good" /> : <Minus />}
          title={<span className={route.chosen ? "font-medium" : ""}>{routeIn(route)}</span>}
          detail={route.reason && sentence(route.reason)}
          meta={route.estimate && <Figures estimate={route.estimate} />}
        />
      ))}
    </List>
  );
}
