package io.github.counterfoil.outbox

import kotlinx.serialization.DeserializationStrategy
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonPrimitive
import java.math.BigDecimal

/** Always pass it a serializer by name. Looking one up by type uses reflection, which would need rules for R8. */
internal val json: Json = Json {
    ignoreUnknownKeys = true
    coerceInputValues = true
}

/** Returns null for text that is not JSON of the serializer's shape. */
internal fun <T> DeserializationStrategy<T>.decodeOrNull(text: String): T? = try {
    json.decodeFromString(this, compactJson(text))
} catch (_: NotJsonException) {
    null
} catch (_: IllegalArgumentException) {
    null
}

/** The content of a string, or null for any other value. */
internal val JsonElement?.text: String?
    get() = (this as? JsonPrimitive)?.takeIf { it.isString }?.content

/** The exact value of a number, or null for any other value. */
internal val JsonElement?.number: BigDecimal?
    get() = (this as? JsonPrimitive)?.takeUnless { it.isString }?.content?.let(::parseExact)

/** Returns null for text that is no number, or is too long. */
internal fun parseExact(text: String): BigDecimal? = text.takeIf { it.length <= MAX_DIGITS }?.toBigDecimalOrNull()

/** The value of a whole number such as `7` or `7.0`, or null for any other value. */
internal val JsonElement?.whole: Long?
    get() = (this as? JsonPrimitive)?.takeUnless { it.isString }?.content?.let(::parseWhole)

/** Reads text such as `7` or `7.0`, and returns null for anything but a whole number. */
internal fun parseWhole(text: String): Long? = text.toDoubleOrNull()?.takeIf { it % 1 == 0.0 }?.toLong()

/** Reading a number takes time in the square of its length, so a longer one is compared as text. */
private const val MAX_DIGITS = 1000

/** Returns text as a JSON string. */
internal fun quoted(text: String): String = JsonPrimitive(text).toString()
