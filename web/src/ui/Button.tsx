import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Button as AriaButton, type ButtonProps } from "react-aria-components";
import { Link } from "./Link";
import { toast } from "./Toasts";
import { cx } from "./tone";

const looks = {
  primary: "border-transparent bg-solid text-white hover:brightness-110",
  normal: "border-edge bg-raised hover:bg-hover",
  quiet: "border-transparent text-soft hover:bg-hover hover:text-ink",
  danger: "border-edge bg-raised text-bad hover:bg-bad-tint",
};

type Look = { look?: keyof typeof looks; icon?: LucideIcon; className?: string; children?: ReactNode };

const classesOf = ({ look = "normal", children, className }: Look) =>
  cx(
    "inline-flex h-9 shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium outline-offset-2 disabled:opacity-50 md:h-7.5",
    children ? "px-3 md:px-2.5" : "w-9 md:w-7.5",
    looks[look],
    className,
  );

/** A button with only an icon needs an aria-label. */
export function Button({ look, icon: Icon, className, children, ...props }: Look & Omit<ButtonProps, keyof Look>) {
  return (
    <AriaButton {...props} className={classesOf({ look, children, className })}>
      {props.isPending ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </AriaButton>
  );
}

export function LinkButton({ look, icon: Icon, className, children, ...props }: Look & ComponentProps<typeof Link>) {
  return (
    <Link {...props} className={classesOf({ look, children, className })}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

/** OutsideButton opens another site in a new tab. */
export function OutsideButton({ href, icon: Icon, children }: Look & { href: string }) {
  return (
    <a href={href} target="_blank" rel="noreferrer" className={classesOf({ children })}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

/** Copyable shows a value that is meant to be pasted elsewhere. */
export function Copyable({ text, label, wrap }: { text: string; label: string; wrap?: boolean }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast(new Error("This browser does not allow copying here. Select the text instead"));
    }
  };
  return (
    <span className="flex min-w-0 items-center gap-1 rounded-md border bg-sunken pl-2.5">
      <code className={cx("min-w-0 flex-1 select-all text-xs", wrap ? "break-all py-1.5" : "truncate")} title={text}>
        {text}
      </code>
      <Button
        look="quiet"
        icon={copied ? Check : Copy}
        aria-label={`Copy ${label}`}
        onPress={copy}
        onBlur={() => setCopied(false)}
      />
    </span>
  );
}
