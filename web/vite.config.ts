import { readFileSync } from "node:fs";
import locales from "@react-aria/optimize-locales-plugin";
import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const server = process.env.AGENTOS_URL ?? "http://127.0.0.1:7420";

// Vite lists the licences of scripts alone, and these packages reach the bundle through CSS.
const styleLicenses: Plugin = {
  name: "style-licenses",
  generateBundle() {
    const source = ["@fontsource-variable/inter", "tailwindcss"]
      .map((name) => `## ${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`)
      .join("\n");
    this.emitFile({ type: "asset", fileName: "licenses-of-styles.txt", source });
  },
};

export default defineConfig({
  plugins: [react(), tailwind(), styleLicenses, { ...locales.vite({ locales: ["en-US"] }), enforce: "pre" }],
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
