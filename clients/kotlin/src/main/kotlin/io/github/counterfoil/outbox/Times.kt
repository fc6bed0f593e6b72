package io.github.counterfoil.outbox

import kotlinx.serialization.json.JsonElement
import java.text.ParsePosition
import java.text.SimpleDateFormat
import java.util.Date
import java.util.Locale
import java.util.TimeZone

// Android 7 has no java.time.

internal const val SECOND = 1000L
internal const val MINUTE = 60 * SECOND
internal const val HOUR = 60 * MINUTE
internal const val DAY = 24 * HOUR

/** The locale is fixed, since a Thai one would give Buddhist years, and an Arabic one its own digits. */
private fun timeFormat() = SimpleDateFormat("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.US).apply {
    timeZone = TimeZone.getTimeZone("UTC")
    isLenient = false
}

/** Spells milliseconds since 1970 as the service does: in UTC, with three decimals. */
internal fun formatTime(millis: Long): String = timeFormat().format(Date(millis))

private val RFC_3339 =
    Regex("""([0-9]{4}-[0-9]{2}-[0-9]{2})[Tt ]([0-9]{2}:[0-9]{2}:[0-9]{2})(?:\.([0-9]+))?(?:[Zz]|([+-])([01][0-9]|2[0-3]):?([0-5][0-9]))""")

/** A smaller number is probably seconds. */
private const val LEAST_MILLIS = 10_000_000_000L

/** The end of the year 9999, after which RFC 3339 cannot spell a time. */
private const val GREATEST_MILLIS = 253_402_300_799_999L

/** Reads a row's time: RFC 3339, also with a space for the T or no colon in the offset, or milliseconds. Returns null for any other. */
internal fun readTime(value: JsonElement?): Long? {
    val text = value.text ?: return value.whole?.takeIf { it in LEAST_MILLIS..GREATEST_MILLIS }
    val (date, time, fraction, sign, hours, minutes) = RFC_3339.matchEntire(text)?.destructured ?: return null
    val local = timeFormat().parse("${date}T$time.${fraction.take(3).padEnd(3, '0')}Z", ParsePosition(0))?.time ?: return null
    val offset = if (sign == "") 0 else hours.toInt() * HOUR + minutes.toInt() * MINUTE
    return (if (sign == "-") local + offset else local - offset).takeIf { it <= GREATEST_MILLIS }
}
