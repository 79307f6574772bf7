/** Why the proxy does not pass something on. The message is one line for the job to read. */
export class Refusal extends Error {
  constructor(
    readonly outcome: "denied" | "failed",
    message: string,
  ) {
    super(`sandbox-audit: ${message.replace(/[^ -~]/g, "?")}`);
  }
}
