package io.github.counterfoil.outbox

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import okio.Buffer
import java.math.BigDecimal

// When two texts with one id are the same row. docs/protocol.md states the rule, which all the clients share.

private val JSON_NUMBER = Regex("""-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?""")

internal fun sameContent(kind: Kind, a: JsonObject, b: JsonObject): Boolean {
    val (ours, theirs) = contentOf(kind, a) to contentOf(kind, b)
    return ours.keys == theirs.keys && ours.all { (name, value) -> sameMember(name, value, theirs.getValue(name)) }
}

/** Returns a hash that all spellings of a row share. It lets a row be recognized without keeping its text. */
internal fun fingerprint(kind: Kind, row: JsonObject): Long {
    val content = contentOf(kind, row).map { (name, value) -> "${quoted(name)}:${meaning(name, value)}" }.sorted().joinToString(",")
    return Buffer().write(Buffer().writeUtf8(content).sha256()).readLong()
}

private fun contentOf(kind: Kind, row: JsonObject): Map<String, JsonElement> = row.filter { it.key != kind.idField && it.value != JsonNull }

/** A string may stand for a number, but two strings are the same only if their text is, or they are times. */
private fun sameMember(name: String, a: JsonElement, b: JsonElement): Boolean {
    val (timeA, timeB) = timeIn(name, a) to timeIn(name, b)
    return when {
        timeA != null && timeB != null -> timeA == timeB
        a.text != null && b.text != null -> a == b
        else -> numberOrSpelling(a) == numberOrSpelling(b)
    }
}

private fun meaning(name: String, value: JsonElement): String =
    timeIn(name, value)?.let { spell(it.toBigDecimal()) } ?: numberOrSpelling(value)

private fun timeIn(name: String, value: JsonElement): Long? = if (name == "occurred_at" || name == "occurredAt") readTime(value) else null

private fun numberOrSpelling(value: JsonElement): String =
    value.text?.takeIf(JSON_NUMBER::matches)?.let(::parseExact)?.let(::spell) ?: spell(value)

/** Gives one spelling to equal values: the order of names, escapes and the way a number is written make no difference. */
private fun spell(value: JsonElement): String = when (value) {
    is JsonObject -> value.map { "${quoted(it.key)}:${spell(it.value)}" }.sorted().joinToString(",", "{", "}")
    is JsonArray -> value.joinToString(",", "[", "]") { spell(it) }
    else -> value.number?.let(::spell) ?: value.toString()
}

/** Android 7 leaves the zeros of 0.00 in place. */
private fun spell(number: BigDecimal): String = if (number.signum() == 0) "0" else number.stripTrailingZeros().toString()
