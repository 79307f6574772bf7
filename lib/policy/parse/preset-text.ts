import { stringify } from "yaml";
import type { PresetName } from "../document";
import { PRESETS } from "../presets";

/** A built-in preset, written out as a policy that means the same. */
export function presetText(name: PresetName): string {
  return stringify(PRESETS[name], { aliasDuplicateObjects: false });
}
