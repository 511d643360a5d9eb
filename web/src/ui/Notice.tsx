import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Problem } from "~/api/client";
import { sentence } from "~/lib/format";
import { NextStep, Ticked } from "./Text";
import { cx, inkOf, type Tone, tintOf } from "./tone";

const icons: Record<Tone, LucideIcon> = {
  plain: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

type Props = { tone?: Tone; icon?: LucideIcon; title: ReactNode; children?: ReactNode; actions?: ReactNode };

export function Notice({ tone = "plain", icon: Icon = icons[tone], title, children, actions }: Props) {
  return (
    <div className={cx("flex gap-2.5 rounded-lg border border-current/15 p-3", tintOf[tone], inkOf[tone])}>
      <Icon className="mt-0.5" />
      <div className="min-w-0 flex-1 space-y-2 text-ink">
        <div className="whitespace-pre-line font-medium">{title}</div>
        {children}
        {actions && <div className="flex flex-wrap gap-2 pt-0.5">{actions}</div>}
      </div>
    </div>
  );
}

/** Failure shows an error's cause and its next step, or nothing if there is no error. */
export function Failure({ error, actions }: { error: unknown; actions?: ReactNode }) {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice
        tone="bad"
        title={<Ticked>{sentence(error instanceof Error ? error.message : "Something went wrong")}</Ticked>}
        actions={actions}
      >
        {error instanceof Problem && error.next && (
          <p>
            <NextStep>{error.next}</NextStep>
          </p>
        )}
      </Notice>
    </div>
  );
}
