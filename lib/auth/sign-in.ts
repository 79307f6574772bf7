import { isAPIError } from "better-auth/api";
import { z } from "zod";
import { AppError, parse } from "@/lib/errors";
import { textSchema } from "@/lib/events/fields";
import { browserAuth } from "./browser-auth";

export const signInSchema = z.object({ email: textSchema(254).trim(), password: z.string().max(1000) });
export type SignInInput = z.input<typeof signInSchema>;

/** Sets the session cookie on the reply of the server action or route that calls it. */
export async function signIn(headers: Headers, input: SignInInput): Promise<void> {
  const body = parse(signInSchema, input);
  try {
    await browserAuth().api.signInEmail({ body, headers });
  } catch (error) {
    if (!isAPIError(error) || error.statusCode >= 500) throw error;
    throw new AppError("unauthenticated", "The email address or the password is wrong.");
  }
}
