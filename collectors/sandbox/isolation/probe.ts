import { unsupportedPlatform } from "@/collectors/linux/architecture";
import { messageOf } from "@/lib/node/system/errors";
import type { Machine } from "./level";

function without(reason: string): Machine {
  return {
    landlockAbi: 0,
    noKernelAccess: reason,
    noLandlock: reason,
    noTracing: reason,
    noBorrowing: reason,
  };
}

export async function probeMachine(): Promise<Machine> {
  const unsupported = unsupportedPlatform();
  if (unsupported) return without(unsupported);
  try {
    return (await import("./machine")).probeKernel();
  } catch (error) {
    return without(`the kernel could not be reached: ${messageOf(error)}`);
  }
}
