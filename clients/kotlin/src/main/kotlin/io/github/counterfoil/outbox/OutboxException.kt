package io.github.counterfoil.outbox

/**
 * The outbox refused a call, and changed nothing.
 *
 * A failure of the database itself, such as a full disk, is thrown as the driver's own exception.
 */
public class OutboxException internal constructor(public val reason: Reason, message: String) : RuntimeException(message) {
    /** Why a call was refused. */
    public enum class Reason {
        /** The row is not a JSON object, has no id, or is over a limit. */
        UNREADABLE,

        /** A row with the same id and other content is already queued. */
        CONFLICT,

        /** The outbox holds no such row or unfinished run. */
        NOT_FOUND,

        /** The row's or run's state does not allow it. */
        NOT_ALLOWED,

        /** The outbox belongs to another account or branch. */
        WRONG_OWNER,

        /** A newer version of this library wrote the tables. */
        NEWER_VERSION,

        /** The file is damaged, and its rows are being rescued. Try again in a moment. */
        DAMAGED,
    }
}

internal fun unreadable(cause: String): Nothing = throw OutboxException(OutboxException.Reason.UNREADABLE, "unreadable row: $cause")

internal fun notFound(what: String): Nothing = throw OutboxException(OutboxException.Reason.NOT_FOUND, "$what is not in this outbox")

internal fun notAllowed(cause: String): Nothing = throw OutboxException(OutboxException.Reason.NOT_ALLOWED, "not allowed: $cause")
