import { ChevronRight } from "lucide-react";

import { usePathParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Link } from "~/ui/Link";
import { Body, Page } from "~/ui/Page";

import { cx } from "~/ui/tone";
import { sections } from "./sections";

/** On a phone the menu and a section are separate screens. */
export default function SettingsScreen() {
  const base = `/p/${useProject()}/settings`;
  const id = usePathParam("section");
  const chosen = sections.find((section) => section.id === id);
  const shown = chosen ?? sections[0];
  return (
    <Page title={chosen?.label ?? "Settings"} parent={chosen && { label: "Settings", href: base }}>
      <div className="flex">
        <nav
          aria-label="Settings"
          className={cx(
            "shrink-0 space-y-3 p-2 max-lg:w-full lg:sticky lg:top-12 lg:max-h-[calc(100dvh-3rem)] lg:w-52 lg:self-start lg:overflow-y-auto lg:p-4",
            chosen && "max-lg:hidden",
          )}
        >
          {Object.entries(Object.groupBy(sections, (section) => section.group)).map(([group, members]) => (
            <div key={group}>
              <p className="px-2 py-1 text-soft text-xs">{group}</p>
              {members.map((section) => (
                <Link
                  key={section.id}
                  href={`${base}/${section.id}`}
                  aria-current={section === chosen ? "page" : undefined}
                  className={cx(
                    "flex h-10 items-center justify-between rounded-md px-2 hover:bg-hover lg:h-7",
                    section === shown && "lg:bg-hover lg:font-medium",
                  )}
                >
                  {section.label} <ChevronRight className="text-soft lg:hidden" />
                </Link>
              ))}
            </div>
          ))}
        </nav>
        <div className={cx("min-w-0 flex-1", !chosen && "max-lg:hidden")}>
          <Body narrow>{shown && <shown.View />}</Body>
        </div>
      </div>
    </Page>
  );
}
