const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/**
 * Returns a `local_id` that no other record will have: the label, a hyphen and 16 random characters.
 * A counter would not do, because it starts again when a till is replaced or its storage is cleared.
 */
export function newLocalId(label = ""): string {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => BASE32[byte % BASE32.length]).join("");
  return label === "" ? random : `${label}-${random}`;
}
