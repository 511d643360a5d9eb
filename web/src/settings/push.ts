import { api, Problem } from "~/api/client";

/** whyNoPush says what stands in the way in this browser, if anything does. */
export function whyNoPush() {
  if (!isSecureContext) return "Browsers take notifications only over HTTPS. Give the server a domain or a public URL.";
  if (!("PushManager" in window))
    return "This browser takes no notifications. On an iPhone, choose Share and Add to Home Screen, and open the app from there.";
  if (Notification.permission === "denied")
    return "Notifications are blocked for this site. Allow them in the browser's settings.";
}

const pushManager = async () => (await navigator.serviceWorker.ready).pushManager;

export async function subscribe(applicationServerKey: string) {
  // Safari asks only while the tap that led here is fresh, so this comes first.
  if ((await Notification.requestPermission()) !== "granted")
    throw new Problem("Notifications were not allowed", "Allow them for this site, and try again.");
  const manager = await pushManager();
  // An old subscription may be for another key of the server's.
  await (await manager.getSubscription())?.unsubscribe();
  const { endpoint = "", keys = {} } = (
    await manager.subscribe({ userVisibleOnly: true, applicationServerKey })
  ).toJSON();
  await api.PUT("/push/subscription", {
    body: { endpoint, keys: { auth: keys.auth ?? "", p256dh: keys.p256dh ?? "" } },
  });
}

export async function unsubscribe() {
  await api.DELETE("/push/subscription");
  await (await (await pushManager()).getSubscription())?.unsubscribe();
}
