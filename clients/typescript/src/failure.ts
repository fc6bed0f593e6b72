/** Why an upload failed. To translate the words, go by `code`. */
export interface Failure {
  /** A stable name, such as `no_reply` or `unknown_product`. A newer service may have codes of its own. */
  code: string;
  /** The service's or the network's own words, to show beneath `problem`. */
  message: string;
  /** What went wrong, in plain English for the person at the device. */
  problem: string;
  /** What that person can do, in plain English. */
  advice: string;
}

type Words = [problem: string, advice?: string];

const CORRECT_IT = "Correct it and send it again.";
const CHECK_CONNECTION = "Check the connection.";
const TELL_OPERATOR = "Tell whoever runs the server.";
const NOT_WORKING = "The server is not working at the moment.";

const WORDS = new Map<string, Words>([
  ["no_reply", ["The server could not be reached.", CHECK_CONNECTION]],
  ["foreign_reply", ["Something other than the server answered.", "This network may want you to sign in, as a hotel's does."]],
  ["not_named", ["The server answered, but did not confirm this one."]],
  ["retry", ["The server could not store this just now."]],
  ["busy", ["The server is busy, and has asked devices to wait."]],
  ["gateway_error", [NOT_WORKING]],
  ["unavailable", [NOT_WORKING]],
  ["too_large", ["This is too large to upload.", "Shorten it and send it again."]],
  ["wrong_owner", ["This belongs to another account or branch than the one signed in.", "Have its owner sign in."]],
  ["damaged_row", ["This was damaged in the device's storage.", "Correct it from a receipt or another record, or discard it."]],
  ["lost_by_service", ["The server confirmed this several times, and lost it each time.", `${TELL_OPERATOR} Then try again.`]],
  ["unknown_kind", ["The server does not know this kind of record yet.", TELL_OPERATOR]],
  ["timeout", ["The upload was too slow to finish.", CHECK_CONNECTION]],
  ["damaged_data", ["The server cannot read some of its own data.", TELL_OPERATOR]],
  ["unauthorized", ["The server did not accept this device's sign-in.", "Sign in again."]],
  ["forbidden", ["This sign-in is not allowed to send this.", TELL_OPERATOR]],
  ["blocked", ["This device is blocked.", "Ask the owner to lift the block."]],
  ["not_found", ["The server does not know the address that this was sent to.", "Check the server's address."]],
  [
    "conflict",
    [
      "The server holds something different under the same number.",
      "If they are two separate things, correct this one to give it a new number. If they are the same, treat this one as sent.",
    ],
  ],
  ["unknown_product", ["The server does not know this product.", "Add it to the catalogue and try again, or correct its code."]],
  ["void_not_allowed", ["A till cannot void a stock movement.", "Ask the owner to void it, and discard this one."]],
  ["invalid_time", ["The server cannot read the date and time.", CORRECT_IT]],
  ["invalid_reason", ["The server does not know this reason for moving stock.", CORRECT_IT]],
]);

/** Puts a code into words. `needsPerson` is true if the uploader has stopped trying. */
export function explain({ code, message }: { code: string; message: string }, needsPerson = false): Failure {
  const [problem, advice = ""] = WORDS.get(code) ?? generalWords(code, needsPerson);
  const comfort = needsPerson ? "" : " It is safe on this device, which keeps trying by itself.";
  return { code, message, problem, advice: (advice + comfort).trim() };
}

function generalWords(code: string, needsPerson: boolean): Words {
  if (!needsPerson) return ["The server could not take this just now."];
  if (code.startsWith("invalid_")) return ["Part of this is missing or not valid.", CORRECT_IT];
  return ["The server refused this.", "Mend the cause and try again, or correct it."];
}
