package io.github.counterfoil.outbox

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.jsonPrimitive
import java.util.zip.CRC32

/** Far more than the service takes, because a row that is parked can be mended, and one that is refused may be lost. */
private const val MAX_ROW_BYTES = 16 shl 20
private const val MAX_ID_LENGTH = 1024
private const val MAX_SEQ = 100_000L

/** Stands for the `seq` of a row that has no usable one. */
internal const val NO_SEQ = -1L

/** A row's text, and the little that the outbox reads from it. Judging the rest is the service's job. */
internal class Entry private constructor(val kind: Kind, val body: ByteArray, private val fields: JsonObject) {
    val id: String = idText(fields[kind.idField])

    /** Empty for a record. */
    val runId: String = if (kind == Kind.EVENT) idText(fields["runId"]) else ""

    val seq: Long = readSeq(fields)?.takeIf { kind == Kind.EVENT } ?: NO_SEQ

    val checksum: Long = checksum(body)

    val finishesRun: Boolean get() = kind == Kind.EVENT && fields["type"].text == RUN_FINISHED

    /** When a record says that it happened, in milliseconds since 1970, or null if that is unknown. */
    val occurredAt: Long? = if (kind.isRecord) readTime(fields["occurred_at"]) else null

    val fingerprint: Long get() = fingerprint(kind, fields)

    /** Whether the text that is queued under this entry's id says the same thing. */
    fun matches(queued: ByteArray): Boolean = fieldsOf(queued.decodeToString())?.let { sameContent(kind, fields, it) } == true

    override fun toString(): String = "$kind ${quoted(id)}"

    companion object {
        /** @throws OutboxException if the text is not a JSON object with an id, or is over a limit. */
        fun parse(kind: Kind, text: String): Entry {
            val compact = compactRow(text)
            val body = compact.encodeToByteArray()
            if (body.size > MAX_ROW_BYTES) unreadable("it has ${body.size} bytes, and the limit is $MAX_ROW_BYTES")
            val entry = Entry(kind, body, Json.parseToJsonElement(compact) as? JsonObject ?: unreadable(whyNoObject(compact)))
            if (entry.id.isEmpty()) unreadable(whyNoId(kind, entry.fields[kind.idField]))
            if (maxOf(entry.id.length, entry.runId.length) > MAX_ID_LENGTH) unreadable("an id has over $MAX_ID_LENGTH characters")
            if (entry.id.encodeToByteArray().decodeToString() != entry.id) unreadable("its id holds half of a character")
            return entry
        }
    }
}

/** Returns [compactJson] of a row or a part of one, or throws [OutboxException]. */
internal fun compactRow(text: String): String = try {
    compactJson(text)
} catch (e: NotJsonException) {
    unreadable(e.message.orEmpty())
}

internal fun checksum(body: ByteArray): Long = CRC32().apply { update(body) }.value

/** Returns a string's content, a number's digits, or "". */
private fun idText(value: JsonElement?): String = value.text ?: value?.takeIf { it.number != null }?.jsonPrimitive?.content.orEmpty()

/** Reads `seq` as the service does: a whole number, which may be written as a string. */
private fun readSeq(event: JsonObject): Long? = (event["seq"] as? JsonPrimitive)?.content?.let(::parseWhole)?.takeIf { it in 0..MAX_SEQ }

/** Returns null if the text is not a JSON object. */
internal fun fieldsOf(text: String): JsonObject? = JsonObject.serializer().decodeOrNull(text)

private fun whyNoObject(compact: String): String =
    if (compact.startsWith("[")) "it is a JSON array, not a JSON object" else "it is not a JSON object"

private fun whyNoId(kind: Kind, value: JsonElement?): String {
    val type = when {
        value is JsonObject -> "an object"
        value is JsonArray -> "an array"
        value == null || value == JsonNull || value.text == "" -> return "it has no \"${kind.idField}\", which a row of kind $kind needs"
        else -> value.toString().take(20)
    }
    return "\"${kind.idField}\" is $type, and must be text or a number"
}
