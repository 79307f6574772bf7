import type { NextConfig } from "next";

const config: NextConfig = {
  output: "standalone",
  outputFileTracingRoot: process.cwd(),
  outputFileTracingExcludes: {
    "*": [
      "node_modules/sharp/**",
      "node_modules/@img/**",
      // Next copies these two dependencies of pino whole.
      "node_modules/{sonic-boom,thread-stream}/{test,fixtures,types}/**",
    ],
  },
  images: { unoptimized: true },
  poweredByHeader: false,
  // Otherwise the development server writes an AGENTS.md into the checkout.
  agentRules: false,
  // Lets a page answer 403 with `forbidden()`.
  experimental: { authInterrupts: true, agentUpgrade: false },
  // `npm run typecheck` covers the whole project, so the build need not do it again.
  typescript: { ignoreBuildErrors: true },
};

export default config;
