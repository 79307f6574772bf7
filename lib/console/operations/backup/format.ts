import { z } from "zod";

/**
 * A backup is gzipped JSON Lines: the header; for each table a heading and then its rows, as arrays of
 * Postgres's text for each value; the sequences; and a seal, the SHA-256 of all that came before it.
 */
export const FORMAT = "sandbox-audit backup";
export const FORMAT_VERSION = 1;

/** All that a later format must keep, so that this release can say why it refuses it. */
export const anyHeaderSchema = z.object({ format: z.literal(FORMAT), version: z.int() });

export const headerSchema = anyHeaderSchema.extend({ migration: z.int(), created_at: z.iso.datetime() });
export type Header = z.infer<typeof headerSchema>;

const tableSchema = z.object({ table: z.string(), columns: z.array(z.string()) });
const sequenceSchema = z.object({ sequence: z.string(), value: z.string().regex(/^-?\d+$/) });
export const markSchema = z.union([tableSchema, sequenceSchema, z.object({ sha256: z.string() })]);
export type Mark = z.infer<typeof markSchema>;
export type TableHeading = z.infer<typeof tableSchema>;
export type SequenceValue = z.infer<typeof sequenceSchema>;

/** Rows travel in pieces of about this size, which keeps memory flat. */
export const PIECE_BYTES = 2 ** 20;

/** How values are written as text, and no timeout that the database's owner may have set for requests. */
export const TRANSFER_SETTINGS = `set local timezone = 'UTC'; set local datestyle = 'ISO, YMD';
  set local intervalstyle = 'postgres'; set local extra_float_digits = 3; set local bytea_output = 'hex';
  set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0`;
