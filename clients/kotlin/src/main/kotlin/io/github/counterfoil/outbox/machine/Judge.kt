package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.Ack
import io.github.counterfoil.outbox.ErrorReply
import io.github.counterfoil.outbox.Gap
import io.github.counterfoil.outbox.decodeOrNull

/** What one reply means for one row. */
internal enum class Verdict {
    /** One failed attempt. */
    TRY_AGAIN,

    /** Send the batch again in halves. This is not an attempt. */
    SPLIT,

    /** Stuck until a person acts. */
    PARK,

    /** The service refused the token. Stuck until it takes one. */
    AWAIT_TOKEN,

    /** The service refused the whole request. Stuck until it takes one. */
    REFUSED,

    /** Durably stored by the service. */
    CONFIRMED,
}

/** A verdict with its reason: a stable code, and a message for people. */
internal class Fate(val verdict: Verdict, code: String = "", message: String = "") {
    val code: String = clip(code)
    val message: String = clip(message)

    val isRefusal: Boolean get() = verdict == Verdict.REFUSED || verdict == Verdict.AWAIT_TOKEN
}

/** Bounds what a reply can make each row store. */
private fun clip(text: String): String = if (text.length <= 2048) text else text.take(2048).trimEnd { it.isHighSurrogate() } + "…"

/** The codes that the outbox gives to a failure itself, or acts on. */
internal object Code {
    const val NO_REPLY = "no_reply"
    const val FOREIGN_REPLY = "foreign_reply"
    const val NOT_NAMED = "not_named"
    const val RETRY = "retry"
    const val BUSY = "busy"
    const val GATEWAY = "gateway_error"
    const val TOO_LARGE = "too_large"
    const val WRONG_OWNER = "wrong_owner"
    const val DAMAGED_ROW = "damaged_row"
    const val UNKNOWN_KIND = "unknown_kind"
    const val LOST_BY_SERVICE = "lost_by_service"
    const val TAKEN = "taken"
}

internal object Status {
    const val NO_REPLY = 0
    const val OK = 200
    const val NO_CONTENT = 204
    const val BAD_REQUEST = 400
    const val UNAUTHORIZED = 401
    const val NOT_FOUND = 404
    const val TIMEOUT = 408
    const val CONFLICT = 409
    const val TOO_LARGE = 413
    const val TOO_MANY = 429
    const val PORTAL = 511
}

/** What came back from a request. */
internal class Reply(
    val status: Int,
    val body: String = "",
    /** The Counterfoil-Owner header, or "". */
    val owner: String = "",
    /** Why nothing came back. */
    val error: String = "",
    /** True if the client gave up waiting. */
    val timedOut: Boolean = false,
    val took: Long = 0,
    /** The wait that the reply asked for, or 0. */
    val retryAfter: Long = 0,
) {
    /** The service's own error, or null if the body is anything else. */
    val problem: ErrorReply.Problem?
        get() = ErrorReply.serializer().decodeOrNull(body)?.error?.takeIf { it.code != "" && it.message != "" }
}

/** What a reply means. */
internal class Outcome(
    /** One for each id of the request. */
    val fates: List<Fate>,
    /** True if the reply is an acknowledgment that names a row of the request. */
    val acknowledged: Boolean = false,
    /** False if the rows never left, because the reply is that of the question whose they are. */
    val left: Boolean = true,
    // The rest come from an acknowledgment for the request's owner.
    val gaps: List<Gap> = emptyList(),
    val history: History? = null,
) {
    /** True if the service itself acknowledged or refused the request, which shows that it can be reached. */
    val answered: Boolean get() = acknowledged || fates.first().isRefusal
}

/** Decides the fate of every row of a request. [ids] are in the request's order, and [owner] is the header that it had, or "". */
internal fun judge(ids: List<String>, owner: String, reply: Reply): Outcome {
    // A captive portal answers 200 too, so only an acknowledgment that names one of our rows counts.
    val ack = Ack.serializer().decodeOrNull(reply.body)?.takeIf { reply.status != Status.NO_REPLY }
    val named = ack?.let { namedFates(ids, it) }.orEmpty()
    if (ack == null || ids.none { it in named }) {
        val fate = judgeFailure(reply, ids.size)
        return Outcome(ids.map { fate })
    }
    if (owner != "" && reply.owner != "" && reply.owner != owner) {
        // Something on the way dropped our header. The rows' owner has nothing.
        val fate = Fate(Verdict.AWAIT_TOKEN, Code.WRONG_OWNER, "the service answered for another account or branch than this outbox's")
        return Outcome(ids.map { fate }, acknowledged = true)
    }
    val unnamed = Fate(Verdict.TRY_AGAIN, Code.NOT_NAMED, "the service's acknowledgment did not name this row")
    return Outcome(ids.map { named[it] ?: unnamed }, acknowledged = true, gaps = ack.gaps, history = readHistory(reply.body))
}

/** Decides the fate of so many rows that could not leave, because the service did not say whose the token is. */
internal fun judgeUnsent(rows: Int, reply: Reply): Outcome =
    judgeFailure(reply, rows).let { fate -> Outcome(List(rows) { fate }, left = false) }

/** Later lists overrule earlier ones, so a row that is named twice is not sent. */
private fun namedFates(ids: List<String>, ack: Ack): Map<String, Fate> = buildMap {
    for (id in ack.received) put(id, Fate(Verdict.CONFIRMED))
    for (id in ack.retry) put(id, Fate(Verdict.TRY_AGAIN, Code.RETRY, "the service met a passing fault and asked for this row again"))
    for (it in ack.rejected) put(it.id.ifEmpty { ids.getOrNull(it.index).orEmpty() }, Fate(Verdict.PARK, it.code, it.message))
}

/** Returns the fate of every row, of so many, when the reply is no acknowledgment. */
internal fun judgeFailure(reply: Reply, rows: Int): Fate {
    val status = reply.status
    val own = reply.problem
    return when {
        status == Status.NO_REPLY -> Fate(Verdict.TRY_AGAIN, Code.NO_REPLY, "no reply from the service: ${reply.error}")

        status == Status.TOO_LARGE && rows > 1 -> Fate(Verdict.SPLIT)

        status == Status.TOO_LARGE -> Fate(
            Verdict.PARK,
            own?.code ?: Code.TOO_LARGE,
            own?.message ?: "this row alone is too large for something on the way to the service (HTTP 413)",
        )

        own == null -> judgeForeign(status)

        status !in 400..499 || status == Status.TIMEOUT || status == Status.TOO_MANY ->
            Fate(Verdict.TRY_AGAIN, own.code, "${own.message} (HTTP $status)")

        status == Status.UNAUTHORIZED || own.code == Code.WRONG_OWNER -> Fate(Verdict.AWAIT_TOKEN, own.code, own.message)

        else -> Fate(Verdict.REFUSED, own.code, own.message)
    }
}

/** Explains a reply that did not come from the service. */
private fun judgeForeign(status: Int): Fate {
    val (code, message) = when (status) {
        in 200..299, Status.PORTAL ->
            Code.FOREIGN_REPLY to "the reply (HTTP $status) did not acknowledge these rows; the network may be showing a login page"

        in 300..399 ->
            Code.FOREIGN_REPLY to
                "the request was redirected (HTTP $status); the network may be showing a login page, or the address is wrong"

        Status.TOO_MANY -> Code.BUSY to "a proxy or gateway is limiting requests (HTTP $status)"

        in 500..599 -> Code.GATEWAY to "a proxy or gateway answered HTTP $status in place of the service"

        else -> Code.FOREIGN_REPLY to "a proxy or gateway answered HTTP $status in place of the service"
    }
    return Fate(Verdict.TRY_AGAIN, code, message)
}
