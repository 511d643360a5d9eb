import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Menu as AriaMenu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { Button } from "./Button";
import { cx } from "./tone";

export type Command = { label: string; icon?: LucideIcon; danger?: boolean; run: () => void };

export const menuItem =
  "flex min-h-10 cursor-pointer items-center gap-2.5 rounded-md px-2.5 outline-none data-focused:bg-hover md:min-h-8";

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
  const offered = commands.filter((command) => !!command);
  if (offered.length === 0) return null;
  return (
    <MenuTrigger>
      {trigger ?? <Button look="quiet" icon={Ellipsis} aria-label={label} />}
      <Popover
        placement={trigger ? "bottom start" : "bottom end"}
        offset={4}
        className="min-w-52 overflow-y-auto rounded-lg border bg-raised p-1 shadow-pop"
      >
        <AriaMenu aria-label={label} className="outline-none">
          {offered.map(({ label, icon: Icon, danger, run }) => (
            <MenuItem key={label} textValue={label} onAction={run} className={cx(menuItem, danger && "text-bad")}>
              {Icon ? <Icon className={cx(!danger && "text-soft")} /> : <span className="w-4" />}
              {label}
            </MenuItem>
          ))}
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  );
}
