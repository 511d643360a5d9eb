import type { ComponentProps, MouseEvent } from "react";
import { useGo } from "~/lib/url";

/** Link goes to a screen of the app without loading the page again. */
export function Link({ href, onClick, ...props }: ComponentProps<"a"> & { href: string }) {
  const go = useGo();
  const follow = (event: MouseEvent<HTMLAnchorElement>) => {
    onClick?.(event);
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || props.download !== undefined) return;
    event.preventDefault();
    go(href);
  };
  return <a href={href} onClick={follow} {...props} />;
}
