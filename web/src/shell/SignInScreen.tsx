import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "~/api/client";
import { TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Failure } from "~/ui/Notice";
import { Loading } from "~/ui/States";

// A link's secret is in the fragment, which no server or proxy logs. It leaves the address before anything is shown.
const given = new URLSearchParams(location.hash.slice(1) || location.search);
if (location.hash) history.replaceState(history.state, "", location.pathname);
// A link that is opened in a tab which already shows this screen loads nothing by itself.
addEventListener("hashchange", () => location.reload());

function goOn() {
  const next = URL.parse(given.get("next") ?? "/", location.origin);
  location.replace(next?.origin === location.origin && next.pathname !== "/signin" ? next : "/");
}

const signIn = (code: string) => api.POST("/sign-in", { body: { code } });

/** useLink also accepts a link that is used up, in a browser that is signed in. */
function useLink() {
  const code = given.get("code");
  return useQuery({
    queryKey: ["link"],
    enabled: !!code,
    meta: { costly: true },
    refetchOnWindowFocus: false,
    queryFn: async () => {
      await signIn(code ?? "").catch((refusal) => api.GET("/session").catch(() => Promise.reject(refusal)));
      goOn();
      return true;
    },
  });
}

export default function SignInScreen() {
  const [code, setCode] = useState("");
  const link = useLink();
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-6 pb-[15vh]">
      <img src="/icon.svg" alt="" className="size-10" />
      <h1 className="font-semibold text-xl tracking-tight">Sign in to AgentOS</h1>
      {link.isLoading || link.isSuccess ? (
        <Loading />
      ) : (
        <>
          <Failure error={link.error} />
          <p className="text-soft leading-6">
            Run <code className="code text-ink">agentos open</code> in a terminal, and follow its link or type its code
            here. A browser that is signed in can also make a code, under Settings, Devices.
          </p>
          <Form submit="Sign in" action={() => signIn(code)} after={goOn}>
            <TextField
              label="Pairing code"
              placeholder="XXXX-XXXX"
              autoComplete="one-time-code"
              required
              code
              autoCapitalize="characters"
              value={code}
              onChange={setCode}
            />
          </Form>
        </>
      )}
    </main>
  );
}
