import { createHmac } from "node:crypto";

const SECRET = "a-secret-that-signs-the-tests-tokens";

/** Two tenants that may write to a group of their own, a reader of the first one's group, and an admin of every group. */
export const KEYS = {
  north: "the-key-of-the-north-tenant",
  south: "the-key-of-the-south-tenant",
  reader: "the-key-of-a-reader-of-north",
  admin: "the-key-of-an-admin-of-all",
};

/** The settings of a server that takes `KEYS`, and tokens from `signToken`. */
export const GUARDED = {
  JWT_SECRET: SECRET,
  API_KEYS: JSON.stringify([
    { key: KEYS.north, name: "north", groups: ["north"], role: "write" },
    { key: KEYS.south, name: "south", groups: ["south"], role: "write" },
    { key: KEYS.reader, name: "reader", groups: ["north"], role: "read" },
    { key: KEYS.admin, name: "admin", groups: ["*"], role: "admin" },
  ]),
};

/** A JWT with these claims. It expires after `seconds`, which may be negative. */
export function signToken({ seconds = 3600, ...claims } = {}) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const payload = { sub: "ada", groups: ["north"], role: "write", exp: Math.ceil(Date.now() / 1000 + seconds), ...claims };
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(payload)}`;
  return `${signed}.${createHmac("sha256", SECRET).update(signed).digest("base64url")}`;
}
