package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Reply
import io.github.counterfoil.outbox.machine.Status
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonPrimitive
import okio.ByteString.Companion.decodeBase64
import okio.ByteString.Companion.encodeUtf8

// An owner is the account and branch whose rows an outbox holds, written as a hash of the two names.

internal val OWNER = Regex("[0-9a-f]{32}")

private val INTEGER = Regex("-?[0-9]+")
private val BEARER = Regex("""^bearer\s+""", RegexOption.IGNORE_CASE)

/** Drops the word "Bearer", which comes with a token that was copied from a header. */
internal fun bareToken(token: String): String = token.trim().replace(BEARER, "")

internal fun hashOwner(account: String, branch: String): String =
    listOf(account, branch).joinToString("|", transform = ::escapeName).encodeUtf8().sha256().hex().take(32)

private fun escapeName(name: String): String = name.replace(Regex("[|%\\x00-\\x1F]")) { "%" + it.value.encodeUtf8().hex().uppercase() }

/** See [Outbox.ownerOfToken]. */
internal fun readOwner(token: String): String? {
    val parts = bareToken(token).split(".")
    val (header, claims) = List(2) { i ->
        val part = parts.takeIf { it.size == 3 }?.get(i)?.decodeBase64()?.utf8()
        requireNotNull(part?.let(JsonObject.serializer()::decodeOrNull)) { "the token is not a JWT" }
    }
    if (header["alg"].text != "HS256") return null
    val account = claims.name("account")
    require(account != "") { "the token names no account" }
    return hashOwner(account, claims.name("branch"))
}

/** Reads a claim as the service does: it is text, or an integer's digits. */
private fun JsonObject.name(claim: String): String {
    val value = get(claim)?.takeIf { it != JsonNull } ?: return ""
    val digits = value.number?.let { value.jsonPrimitive.content }?.takeIf(INTEGER::matches)
    return requireNotNull(value.text ?: digits) { "the token's \"$claim\" claim must be a string or an integer" }
}

/** Returns the owner that a reply of [WHOAMI_PATH] names, or null. */
internal fun ownerIn(reply: Reply): String? =
    JsonObject.serializer().decodeOrNull(reply.body)?.get("owner").text?.takeIf { reply.status == Status.OK && OWNER.matches(it) }

/** Returns whose rows the outbox holds, or "" if nobody has signed in yet. */
internal fun Database.owner(): String = query("SELECT owner FROM counterfoil_outbox") { text() }.first()

/** Sets the outbox's owner if it has none, and returns the owner that it then has. */
internal fun Database.claim(owner: String): String {
    execute("UPDATE counterfoil_outbox SET owner = ? WHERE owner = ''", owner)
    return owner()
}
