import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { cx, inkOf, type Tone, tintOf } from "./tone";

export function Badge({
  tone = "plain",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span
      className={cx(
        "inline-flex h-5 max-w-full shrink-0 items-center gap-1 whitespace-nowrap rounded-full px-2 font-medium text-xs",
        inkOf[tone],
        tintOf[tone],
      )}
    >
      {Icon && <Icon className="-ml-0.5 size-3" />}
      <span className="self-baseline truncate leading-5">{children}</span>
    </span>
  );
}

export const Kbd = ({ children }: { children: ReactNode }) => (
  <kbd className="rounded border px-1 font-sans text-soft text-xs max-md:hidden">{children}</kbd>
);
