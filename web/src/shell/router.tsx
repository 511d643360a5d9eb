import { createRootRoute, createRoute, createRouter, lazyRouteComponent } from "@tanstack/react-router";
import { Compass } from "lucide-react";
import { withQuery } from "~/lib/url";
import { Button, LinkButton } from "~/ui/Button";
import { Failure } from "~/ui/Notice";
import { Body, Page } from "~/ui/Page";
import { Empty, Loading } from "~/ui/States";
import { Shell } from "./Shell";
import { screens } from "./screens";

function NotFound() {
  return (
    <Page title="Not found">
      <Empty
        icon={Compass}
        title="There is nothing at this address"
        action={<LinkButton href="/">Go to the overview</LinkButton>}
      />
    </Page>
  );
}

function Broken({ error }: { error: unknown }) {
  return (
    <Page title="This screen cannot be shown">
      <Body narrow>
        <Failure error={error} actions={<Button onPress={() => location.reload()}>Reload</Button>} />
      </Body>
    </Page>
  );
}

const root = createRootRoute({ remountDeps: () => [] });
const shell = createRoute({ getParentRoute: () => root, id: "shell", component: Shell, remountDeps: () => [] });

export const router = createRouter({
  routeTree: root.addChildren([
    createRoute({
      getParentRoute: () => root,
      path: "/signin",
      component: lazyRouteComponent(() => import("./SignInScreen")),
    }),
    shell.addChildren([
      ...screens.map(({ path, load }) =>
        createRoute({ getParentRoute: () => shell, path, component: lazyRouteComponent(load) }),
      ),
      createRoute({ getParentRoute: () => shell, path: "$", component: NotFound }),
    ]),
  ]),
  scrollRestoration: true,
  defaultErrorComponent: Broken,
  defaultPendingComponent: Loading,
  defaultPendingMinMs: 0,
  // What was typed about one goal, agent or project must never show under another.
  defaultRemountDeps: ({ params }) => ["project", "id", "name"].map((part) => (params as Record<string, string>)[part]),
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch: (query) => withQuery("", query),
});
