import { PRESET_NAMES, type PresetName } from "./document";

export const POLICY_SOURCES = ["preset", "console", "file"] as const;
export type PolicySource = (typeof POLICY_SOURCES)[number];

export const POLICY_NAME_RULE =
  "A name has up to 64 letters, digits, dots, dashes and underscores, starts with a letter or digit, and does not end in .yaml, .yml or .json.";

/** No name looks like a file's, so `--policy` never depends on what a job has left in the folder. */
export function isPolicyName(text: string): boolean {
  return /^[A-Za-z0-9][\w.-]{0,63}$/.test(text) && !/\.(ya?ml|json)$/i.test(text);
}

export function isPresetName(text: string): text is PresetName {
  return PRESET_NAMES.some((name) => name === text);
}

/** What a preset's name stands for until an admin saves a version under it. */
export function presetYaml(name: PresetName): string {
  return `version: 1\nextends: ${name}\n`;
}
