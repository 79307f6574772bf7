import type { ReactNode } from "react";
import { policyPath, type Query, withQuery } from "@/components/paths";
import { YamlEditor } from "@/components/policies/editor/yaml-editor";
import { ButtonLink } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { PRESET_NAMES } from "@/lib/policy/document";
import { presetText } from "@/lib/policy/parse/preset-text";

export function PresetView({ name, query }: { name: string; query: Query }): ReactNode {
  const shown = PRESET_NAMES.find((preset) => preset === (query.preset ?? name)) ?? "default";
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-2">
        <p className="text-muted">
          What <Code>{`extends: ${shown}`}</Code> brings. It is built in: saving a policy under its name does
          not change it.
        </p>
        <nav aria-label="Presets" className="flex gap-2">
          {PRESET_NAMES.map((preset) => (
            <ButtonLink
              key={preset}
              href={withQuery(policyPath(name), { ...query, preset })}
              prefetch={false}
              scroll={false}
              variant={preset === shown ? "primary" : "secondary"}
              aria-current={preset === shown ? "page" : undefined}
            >
              {preset}
            </ButtonLink>
          ))}
        </nav>
      </div>
      <YamlEditor key={shown} label={`The ${shown} preset`} initial={presetText(shown)} />
    </>
  );
}
