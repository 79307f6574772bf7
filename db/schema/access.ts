import { boolean, index, integer, pgTable, primaryKey, text, timestamp, uuid } from "drizzle-orm/pg-core";
import type { Role } from "@/db/schema/values";
import { createdAt, INSTANT, updatedAt } from "./columns";

// The first four tables have the fields that better-auth expects.

export const users = pgTable("auth_user", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  email: text("email").notNull().unique(),
  emailVerified: boolean("email_verified").notNull().default(false),
  image: text("image"),
  role: text("role").$type<Role>().notNull().default("reader"),
  disabledAt: timestamp("disabled_at", INSTANT),
  createdAt,
  updatedAt,
});

export const sessions = pgTable(
  "auth_session",
  {
    id: text("id").primaryKey(),
    userId: text("user_id")
      .notNull()
      .references(() => users.id, { onDelete: "cascade" }),
    token: text("token").notNull().unique(),
    expiresAt: timestamp("expires_at", INSTANT).notNull(),
    ipAddress: text("ip_address"),
    userAgent: text("user_agent"),
    createdAt,
    updatedAt,
  },
  (table) => [index("auth_session_by_user").on(table.userId)],
);

export const accounts = pgTable(
  "auth_account",
  {
    id: text("id").primaryKey(),
    userId: text("user_id")
      .notNull()
      .references(() => users.id, { onDelete: "cascade" }),
    accountId: text("account_id").notNull(),
    providerId: text("provider_id").notNull(),
    password: text("password"),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    idToken: text("id_token"),
    accessTokenExpiresAt: timestamp("access_token_expires_at", INSTANT),
    refreshTokenExpiresAt: timestamp("refresh_token_expires_at", INSTANT),
    scope: text("scope"),
    createdAt,
    updatedAt,
  },
  (table) => [index("auth_account_by_user").on(table.userId)],
);

export const verifications = pgTable(
  "auth_verification",
  {
    id: text("id").primaryKey(),
    identifier: text("identifier").notNull(),
    value: text("value").notNull(),
    expiresAt: timestamp("expires_at", INSTANT).notNull(),
    createdAt,
    updatedAt,
  },
  (table) => [index("auth_verification_by_identifier").on(table.identifier)],
);

export const apiTokens = pgTable("api_token", {
  id: uuid("id").primaryKey().defaultRandom(),
  name: text("name").notNull(),
  role: text("role").$type<Role>().notNull(),
  hash: text("hash").notNull().unique(),
  createdAt,
  lastUsedAt: timestamp("last_used_at", INSTANT),
  revokedAt: timestamp("revoked_at", INSTANT),
});

/** Links that create the first admin. Using one deletes them all. */
export const setupLinks = pgTable("setup_link", {
  hash: text("hash").primaryKey(),
  expiresAt: timestamp("expires_at", INSTANT).notNull(),
});

/** An invitation or a reset: a link with which a user chooses a password. A new one replaces the last. */
export const passwordLinks = pgTable("password_link", {
  userId: text("user_id")
    .primaryKey()
    .references(() => users.id, { onDelete: "cascade" }),
  hash: text("hash").notNull().unique(),
  expiresAt: timestamp("expires_at", INSTANT).notNull(),
  /** The actor who was shown the link, and so could use it. */
  issuedBy: text("issued_by"),
});

/** Recent failed sign-ins. An empty address or account stands for all of them. */
export const signInAttempts = pgTable(
  "sign_in_attempt",
  {
    /** A hash of what was typed as the email address, which is sometimes a password. */
    account: text("account").notNull(),
    address: text("address").notNull(),
    count: integer("count").notNull(),
    expiresAt: timestamp("expires_at", INSTANT).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.account, table.address] }),
    index("sign_in_attempt_by_expiry").on(table.expiresAt),
  ],
);

/** Values that every replica must agree on. */
export const settings = pgTable("console_setting", {
  name: text("name").primaryKey(),
  value: text("value").notNull(),
});

/** A single row, which a migration makes. */
export const identity = pgTable("console_identity", {
  /** Collectors know the console by it, wherever it is. */
  id: uuid("id").primaryKey().defaultRandom(),
  /** Random, so that a restored backup never repeats one. */
  holdsVersion: uuid("holds_version").notNull().defaultRandom(),
});
