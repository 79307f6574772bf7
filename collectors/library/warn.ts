/** For a loss that the host would otherwise learn of only by asking. */
export function warn(message: string): void {
  process.emitWarning(message, "SandboxAuditWarning");
}
