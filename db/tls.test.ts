import { expect, test } from "vitest";
import { connectionsFor } from "./tls";

const connect = (query) => connectionsFor(`postgres://db.test/audit?${query}`, { NODE_ENV: "test" });

test.each(["ssl=1", "sslnegotiation=direct", "channel_binding=require", "gssencmode=require", "sslsni=0"])(
  "%s is refused by name, and never ignored",
  (setting) => expect(() => connect(setting)).toThrow(`its ${setting} is not supported`),
);

test.each(["ssl=true", "sslmode=require&sslnegotiation=postgres&channel_binding=prefer"])(
  "%s gives TLS with no way back to plain text",
  (query) =>
    expect(connect(query)).toEqual([
      { connectionString: "postgres://db.test/audit", ssl: expect.any(Object) },
    ]),
);
