package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Code

/** Why an upload failed. To translate the words, go by [code]. */
@ConsistentCopyVisibility
public data class Failure internal constructor(
    /** A stable name, such as `no_reply` or `unknown_product`. A newer service may have codes of its own. */
    val code: String,
    /** The service's or the network's own words, to show beneath [problem]. */
    val message: String,
    private val needsPerson: Boolean,
) {
    private val words: Words
        get() = WORDS[code] ?: when {
            !needsPerson -> Words("The server could not take this just now.")
            code.startsWith("invalid_") -> Words("Part of this is missing or not valid.", CORRECT_IT)
            else -> Words("The server refused this.", "Mend the cause and try again, or correct it.")
        }

    /** What went wrong, in plain English for the person at the device. */
    val problem: String get() = words.problem

    /** What that person can do, in plain English. */
    val advice: String
        get() = if (needsPerson) words.advice else "${words.advice} It is safe on this device, which keeps trying by itself.".trim()
}

private class Words(val problem: String, val advice: String = "")

private const val CORRECT_IT = "Correct it and send it again."
private const val CHECK_CONNECTION = "Check the connection."
private const val TELL_OPERATOR = "Tell whoever runs the server."

private val WORDS = mapOf(
    Code.NO_REPLY to Words("The server could not be reached.", CHECK_CONNECTION),
    Code.FOREIGN_REPLY to Words("Something other than the server answered.", "This network may want you to sign in, as a hotel's does."),
    Code.NOT_NAMED to Words("The server answered, but did not confirm this one."),
    Code.RETRY to Words("The server could not store this just now."),
    Code.BUSY to Words("The server is busy, and has asked devices to wait."),
    Code.GATEWAY to Words("The server is not working at the moment."),
    Code.TOO_LARGE to Words("This is too large to upload.", "Shorten it and send it again."),
    Code.WRONG_OWNER to Words("This belongs to another account or branch than the one signed in.", "Have its owner sign in."),
    Code.DAMAGED_ROW to Words("This was damaged in the device's storage.", "Correct it from a receipt or another record, or discard it."),
    Code.UNKNOWN_KIND to Words("The server does not know this kind of record yet.", TELL_OPERATOR),
    Code.LOST_BY_SERVICE to Words("The server confirmed this several times, and still lacks it.", TELL_OPERATOR),
    "unavailable" to Words("The server is not working at the moment."),
    "timeout" to Words("The upload was too slow to finish.", CHECK_CONNECTION),
    "damaged_data" to Words("The server cannot read some of its own data.", TELL_OPERATOR),
    "unauthorized" to Words("The server did not accept this device's sign-in.", "Sign in again."),
    "forbidden" to Words("This sign-in is not allowed to send this.", TELL_OPERATOR),
    "blocked" to Words("This device is blocked.", "Ask the owner to lift the block."),
    "not_found" to Words("The server does not know the address that this was sent to.", "Check the server's address."),
    "conflict" to Words(
        "The server holds something different under the same number.",
        "If they are two separate things, correct this one to give it a new number. If they are the same, treat this one as sent.",
    ),
    "unknown_product" to Words("The server does not know this product.", "Add it to the catalogue and try again, or correct its code."),
    "void_not_allowed" to Words("A till cannot void a stock movement.", "Ask the owner to void it, and discard this one."),
    "invalid_time" to Words("The server cannot read the date and time.", CORRECT_IT),
    "invalid_reason" to Words("The server does not know this reason for moving stock.", CORRECT_IT),
)
