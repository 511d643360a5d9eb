import { Menu, MenuItem, Popover, type PopoverProps } from "react-aria-components";
import type { Command } from "./Menu";
import { cx } from "./tone";

export const menuItem =
  "flex min-h-10 cursor-pointer items-center gap-2.5 rounded-md px-2.5 outline-none data-focused:bg-hover md:min-h-8";

type Props = Pick<PopoverProps, "triggerRef" | "placement"> & {
  label: string;
  commands: Command[];
  onClose: () => void;
};

export default function OpenMenu({ label, commands, onClose, ...popover }: Props) {
  return (
    <Popover
      {...popover}
      isOpen
      onOpenChange={onClose}
      aria-label={label}
      offset={4}
      className="min-w-52 overflow-y-auto rounded-lg border bg-raised p-1 shadow-pop"
    >
      <Menu aria-label={label} autoFocus="first" onClose={onClose} className="outline-none">
        {commands.map(({ label, icon: Icon, danger, run }) => (
          <MenuItem key={label} textValue={label} onAction={run} className={cx(menuItem, danger && "text-bad")}>
            {Icon ? <Icon className={cx(!danger && "text-soft")} /> : <span className="w-4" />}
            {label}
          </MenuItem>
        ))}
      </Menu>
    </Popover>
  );
}
