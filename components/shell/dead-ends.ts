export const NOT_FOUND = {
  title: "Page not found",
  lead: "There is nothing at this address. Check that the whole link was copied.",
};

export type PageError = Error & { digest?: string };

/** Only an error from the server has a digest. */
export function describePageError({ digest }: PageError): { title: string; lead: string } {
  return {
    title: "This page could not be shown",
    lead: digest
      ? `The console could not reach its database, or met a fault. Its log has the cause, under ${digest}.`
      : "The console did not answer. Check that it is still running.",
  };
}
