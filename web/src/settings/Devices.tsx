import { Bell, BellOff, LogOut, MonitorSmartphone, QrCode, Send } from "lucide-react";
import { api, bodyOf, byId, Problem, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { Badge } from "~/ui/Badge";
import { Button, Copyable } from "~/ui/Button";
import { Dialog, openDialog } from "~/ui/Dialog";
import { List, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Ago } from "~/ui/Text";
import { subscribe, unsubscribe, whyNoPush } from "./push";

function Invitation({ invitation }: { invitation: Schema<"Invitation"> }) {
  return (
    <Dialog
      title="Add a device"
      note="Scan this with a phone. Then add the app to its home screen, and type the code there. Each works once, for ten minutes."
    >
      {invitation.local && (
        <Notice
          tone="warn"
          title="This link works only on the server's own machine. For a phone, set a public URL, or start the server with --domain."
        />
      )}
      <img
        src={invitation.qr}
        alt="QR code of the sign-in link"
        className="mx-auto size-52 rounded-lg bg-white [image-rendering:pixelated]"
      />
      <p className="text-center font-mono text-2xl tracking-widest">{invitation.code}</p>
      <Copyable label="the link" text={invitation.link} />
    </Dialog>
  );
}

async function testPush() {
  const { failed } = await bodyOf(api.POST("/push/test"));
  if (failed?.length) throw new Problem(failed.map(({ device, cause }) => `${device}: ${cause}`).join("; "));
}

function Notifications({ devices }: { devices: Schema<"Device">[] }) {
  const key = useApi("get", "/session").data?.pushKey ?? "";
  const on = devices.some((device) => device.current && device.push);
  const turn = useAction(() => (on ? unsubscribe() : subscribe(key)));
  const test = useAction(testPush, { done: "Test sent" });
  const obstacle = whyNoPush();
  return (
    <Section title="Notifications" note="A push when something needs you, or finishes.">
      {obstacle && <Notice title={obstacle} />}
      <div className="flex flex-wrap gap-2">
        <Button
          look={on ? "normal" : "primary"}
          icon={on ? BellOff : Bell}
          isDisabled={!!obstacle && !on}
          isPending={turn.isPending}
          onPress={() => turn.mutate()}
        >
          Turn {on ? "off" : "on"} for this device
        </Button>
        <Button
          icon={Send}
          isDisabled={!devices.some((device) => device.push)}
          isPending={test.isPending}
          onPress={() => test.mutate()}
        >
          Send a test
        </Button>
      </div>
    </Section>
  );
}

export function Devices() {
  const invite = useAction(() => bodyOf(api.POST("/invitations", { body: { next: "/inbox" } })), {
    after: (invitation) => openDialog(<Invitation invitation={invitation} />),
  });
  const signOut = useAction((device: Schema<"Device">) =>
    device.current ? api.POST("/sign-out") : api.DELETE("/devices/{id}", byId(device.id)),
  );
  const add = (
    <Button icon={QrCode} isPending={invite.isPending} onPress={() => invite.mutate()}>
      Add a device
    </Button>
  );
  return (
    <Loaded query={useApi("get", "/devices")}>
      {({ items }) => (
        <>
          <Notifications devices={items ?? []} />
          <Section title="Signed in" actions={add}>
            <List>
              {items?.map((device) => (
                <Row
                  key={device.id}
                  icon={<MonitorSmartphone />}
                  title={device.name}
                  meta={
                    <>
                      {device.current && <Badge tone="accent">This device</Badge>}
                      {device.push && <Badge icon={Bell}>Push</Badge>}
                      <span>
                        Seen <Ago at={device.seenAt} />
                      </span>
                    </>
                  }
                  actions={
                    <Button
                      look="quiet"
                      icon={LogOut}
                      aria-label={`Sign out ${device.current ? "this device" : device.name}`}
                      onPress={() => signOut.mutate(device)}
                    />
                  }
                />
              ))}
            </List>
          </Section>
        </>
      )}
    </Loaded>
  );
}
