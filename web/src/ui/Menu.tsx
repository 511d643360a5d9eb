import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { ButtonContext } from "react-aria-components";
import { lazily } from "~/lib/lazily";
import { Button } from "./Button";

export type Command = { label: string; icon?: LucideIcon; danger?: boolean; run: () => void };

// A menu needs more code than most screens do, so that waits until one is wanted.
const OpenMenu = lazily(
  () => import("./OpenMenu"),
  () => null,
);

/** Menu leaves out the commands that are false. Its trigger must be a React Aria button. */
export function Menu({
  label,
  trigger,
  commands,
}: {
  label: string;
  trigger?: ReactNode;
  commands: (Command | false)[];
}) {
  const ref = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  const offered = commands.filter((command) => !!command);
  if (offered.length === 0) return null;
  return (
    <>
      <ButtonContext
        value={{
          ref,
          "aria-haspopup": "menu",
          "aria-expanded": open,
          onHoverStart: OpenMenu.preload,
          onPress: () => setOpen(true),
        }}
      >
        {trigger ?? <Button look="quiet" icon={Ellipsis} aria-label={label} />}
      </ButtonContext>
      {open && (
        <OpenMenu
          label={label}
          commands={offered}
          triggerRef={ref}
          placement={trigger ? "bottom start" : "bottom end"}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
