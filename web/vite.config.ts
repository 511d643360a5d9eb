import locales from "@react-aria/optimize-locales-plugin";
import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = process.env.AGENTOS_URL ?? "http://127.0.0.1:7420";

export default defineConfig({
  plugins: [react(), tailwind(), { ...locales.vite({ locales: ["en-US"] }), enforce: "pre" }],
  resolve: { alias: { "~": new URL("src", import.meta.url).pathname } },
  build: {
    // The content security policy allows no data: fonts.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.txt" },
    manifest: "files.json",
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            { name: "libraries", test: /node_modules\/(react|react-dom|scheduler|@tanstack\/(?!.*virtual)[^/]+)\// },
            { name: "icons", test: /lucide-react/ },
          ],
        },
      },
    },
  },
  server: { proxy: { "/api": { target: server, changeOrigin: false } } },
});
