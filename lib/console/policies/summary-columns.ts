import { policyVersions } from "@/db/schema";

const { name, version, hash, authorId, authorName, note, onlyFor, createdAt } = policyVersions;

/** All but the text, which may be a megabyte a row. */
export const SUMMARY_COLUMNS = { name, version, hash, authorId, authorName, note, onlyFor, createdAt };
