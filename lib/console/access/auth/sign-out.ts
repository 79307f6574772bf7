import { browserAuth } from "./browser-auth";

/** Ends the session, and clears its cookie on the reply of the server action or route that calls it. */
export async function signOut(headers: Headers): Promise<void> {
  await browserAuth().api.signOut({ headers });
}
