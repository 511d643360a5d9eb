// Shows pushes, and keeps the app's own files so that it opens offline. It never stores what the API answers.

const store = "app";

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(store).then((cache) => cache.addAll(["/", "/theme.js", "/icon.svg"])));
  self.skipWaiting();
});

self.addEventListener("activate", (event) => event.waitUntil(Promise.all([self.clients.claim(), keepCurrent()])));

/** keepCurrent stores what the inbox needs, and forgets the files of earlier releases. */
async function keepCurrent() {
  const [cache, files] = await Promise.all([caches.open(store), fetch("/files.json").then((answer) => answer.json())]);
  const pathsOf = (entry) => [entry.file, ...(entry.css ?? []), ...(entry.assets ?? [])].map((file) => `/${file}`);
  const needed = new Set(["index.html", "src/inbox/InboxScreen.tsx"]);
  for (const name of needed) for (const imported of files[name].imports ?? []) needed.add(imported);
  const current = new Set(Object.values(files).flatMap(pathsOf));
  for (const request of await cache.keys()) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith("/assets/") && !current.has(pathname)) await cache.delete(request);
  }
  await cache.addAll([...new Set([...needed].flatMap((name) => pathsOf(files[name])))]);
}

/** fresh prefers the server's copy. A proxy's error page counts as no answer. */
async function fresh(event, key) {
  const cache = await caches.open(store);
  const [answer, kept] = await Promise.all([fetch(event.request).catch(() => Response.error()), cache.match(key)]);
  if (answer.type === "error" || answer.status >= 500) return kept ?? answer;
  if (answer.ok && answer.headers.get("etag") !== kept?.headers.get("etag")) {
    event.waitUntil(cache.put(key, answer.clone()).then(() => key === "/" && keepCurrent()));
  }
  return answer;
}

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== "GET" || origin !== location.origin || /^\/(api|hooks|healthz)\b/.test(pathname)) return;
  if (pathname.startsWith("/assets/")) {
    event.respondWith(caches.match(pathname).then((kept) => kept ?? fresh(event, pathname)));
  } else {
    event.respondWith(fresh(event, event.request.mode === "navigate" && !pathname.includes(".") ? "/" : pathname));
  }
});

self.addEventListener("push", (event) => {
  const { title, body, url, tag } = event.data.json();
  event.waitUntil(self.registration.showNotification(title, { body, tag, icon: "/icon-192.png", data: { url } }));
});

async function show(url) {
  const [open] = await self.clients.matchAll({ type: "window" });
  if (!open) return self.clients.openWindow(url);
  await open.focus();
  return open.navigate(url);
}

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.url));
});
