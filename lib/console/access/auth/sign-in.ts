import { isAPIError } from "better-auth/api";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { sessions } from "@/db/schema";
import { CLIENT_HEADER } from "@/lib/console/base/client-address";
import { AppError, parse } from "@/lib/console/base/errors";
import { database } from "@/lib/console/base/runtime";
import { textSchema } from "@/lib/events/fields";
import { lockUser } from "../users/user";
import { browserAuth, DISABLED } from "./browser-auth";
import { passwordVersion } from "./password";
import { countAttempt, refundAttempt } from "./sign-in-limit";

const WRONG = "The email address or the password is wrong.";

export const signInSchema = z.object({ email: textSchema(254).trim(), password: z.string().max(1000) });
type SignInInput = z.input<typeof signInSchema>;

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
  const checkedVersion = await passwordVersion(database(), credentials.email);
  const { token, user } = await browserAuth()
    .api.signInEmail({ body: credentials, headers })
    .catch((error: unknown) => {
      if (!isAPIError(error) || error.statusCode >= 500) throw error;
      if (error.body?.code === DISABLED.code) throw new AppError("forbidden", DISABLED.message);
      throw new AppError("unauthenticated", WRONG);
    });
  // Checking a password is slow, and a reset that came meanwhile has not seen this session.
  const wasReset = await database().transaction(async (tx) => {
    await lockUser(tx, user.id);
    if ((await passwordVersion(tx, credentials.email)) === checkedVersion) return false;
    await tx.delete(sessions).where(eq(sessions.token, token));
    return true;
  });
  if (wasReset) throw new AppError("unauthenticated", WRONG);
}
