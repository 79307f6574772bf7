import { isAPIError } from "better-auth/api";
import { z } from "zod";
import { AppError, parse } from "@/lib/errors";
import { textSchema } from "@/lib/events/fields";
import { CLIENT_HEADER } from "@/lib/http/client-address";
import { database } from "@/lib/runtime";
import { browserAuth, DISABLED } from "./browser-auth";
import { countAttempt, refundAttempt } from "./sign-in-limit";

export const signInSchema = z.object({ email: textSchema(254).trim(), password: z.string().max(1000) });
export type SignInInput = z.input<typeof signInSchema>;

/** Sets the session cookie on the reply of the server action or route that calls it. */
export async function signIn(headers: Headers, input: SignInInput): Promise<void> {
  const credentials = parse(signInSchema, input);
  const address = headers.get(CLIENT_HEADER) ?? "unknown";
  await countAttempt(database(), credentials.email, address);
  await startSession(headers, credentials);
  await refundAttempt(database(), credentials.email, address);
}

/** Outside the sign-in limit, so it is only for a password that the caller has just stored. */
export async function startSession(headers: Headers, credentials: SignInInput): Promise<void> {
  try {
    await browserAuth().api.signInEmail({ body: credentials, headers });
  } catch (error) {
    if (!isAPIError(error) || error.statusCode >= 500) throw error;
    if (error.body?.code === DISABLED.code) throw new AppError("forbidden", DISABLED.message);
    throw new AppError("unauthenticated", "The email address or the password is wrong.");
  }
}
