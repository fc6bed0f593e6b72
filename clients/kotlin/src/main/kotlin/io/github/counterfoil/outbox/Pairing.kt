package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Code
import io.github.counterfoil.outbox.machine.Reply
import io.github.counterfoil.outbox.machine.Status
import io.github.counterfoil.outbox.machine.judgeFailure
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.longOrNull
import okio.ByteString.Companion.decodeBase64
import java.io.File
import java.io.FileOutputStream
import java.io.IOException
import java.util.UUID
import kotlin.math.abs

/** The age at which a paired device's token is renewed. */
private const val RENEW_AFTER = 7 * DAY

/** Spaces the tries, whether they fail or a wrong clock makes every token look old. */
private const val RENEW_EVERY = 6 * HOUR

/** How long an upload may wait for a renewal. */
private const val RENEW_TIMEOUT = 10 * SECOND

/** Stands for the device, so that it can repeat a pairing until it restarts. */
private val PROCESS_ID by lazy { UUID.randomUUID().toString() }

/** Keeps a device's token across restarts. */
public interface TokenStore {
    /** Returns null if there is no token. */
    @Throws(IOException::class)
    public fun load(): String?

    @Throws(IOException::class)
    public fun save(token: String)
}

/** Keeps the token in a file. On Android, put it in `noBackupFilesDir`, so that no backup copies it to another device. */
public class TokenFile(private val file: File) : TokenStore {
    override fun load(): String? = if (file.exists()) {
        file.readText().trim {
            it.isWhitespace() || it == '\uFEFF'
        }.ifEmpty { null }
    } else {
        null
    }

    /** A power cut leaves the old token or the new one, except on Windows, which cannot rename onto a file. */
    override fun save(token: String) {
        val next = File.createTempFile("token", ".new", file.absoluteFile.parentFile)
        try {
            next.setReadable(false, false)
            next.setReadable(true, true)
            FileOutputStream(next).use {
                it.write("$token\n".encodeToByteArray())
                it.fd.sync()
            }
            val isWindows = File.separatorChar == '\\'
            if (isWindows) file.delete()
            if (!next.renameTo(file)) throw IOException("cannot replace $file")
        } finally {
            next.delete()
        }
    }
}

/** Whom a device was paired with. */
@ConsistentCopyVisibility
public data class Pairing internal constructor(
    val account: String,
    /** Is empty if the device has none. */
    val branch: String,
    /** The name under which the device sends, and by which it is blocked. */
    val sub: String,
) {
    /** Is what to open an [Outbox] with. After a restart, [Outbox.ownerOfToken] gives the same. */
    val owner: String get() = hashOwner(account, branch)
}

/**
 * A device's own token, which [pair] gets for a short code. As a [TokenSource] it reads [store] for each request, and renews the token
 * once a week. A renewal that fails holds up no upload.
 */
public class StoredToken internal constructor(
    private val url: String,
    private val store: TokenStore,
    private val options: UploaderOptions,
    private val now: () -> Long,
) : TokenSource {
    /** @param options gives `allowHttp`, `httpClient` and `requestTimeoutMillis`. */
    @JvmOverloads
    public constructor(url: String, store: TokenStore, options: UploaderOptions = UploaderOptions()) :
        this(url, store, options, System::currentTimeMillis)

    private var triedAt: Long? = null

    /**
     * Exchanges a code from the account's owner for the token, and saves that. If it fails for want of a reply, call it again with the
     * same code.
     *
     * @throws IOException if the code is wrong, used or expired, or the service cannot be reached.
     */
    public suspend fun pair(code: String): Pairing = withContext(Dispatchers.IO) {
        val reply = post("/v1/devices:pair", token = "", """{"code":${quoted(code)},"deviceId":"$PROCESS_ID"}""")
        val paired = pairedIn(reply) ?: throw IOException(
            judgeFailure(reply, rows = 1).takeIf { it.code != Code.FOREIGN_REPLY }?.message
                ?: "something other than the service answered; check the network and the address",
        )
        store.save(paired["token"].text.orEmpty())
        Pairing(paired["account"].text.orEmpty(), paired["branch"].text.orEmpty(), paired["sub"].text.orEmpty())
    }

    /** Is [pair] for Java. */
    @Throws(IOException::class, InterruptedException::class)
    public fun pairBlocking(code: String): Pairing = runBlocking { pair(code) }

    @Synchronized
    override fun token(refused: String?): String {
        val token = store.load() ?: throw IOException("this device is not paired")
        val age = now() - (issuedAt(token) ?: now())
        if (abs(age) < RENEW_AFTER || triedAt?.let { abs(now() - it) < RENEW_EVERY } == true) return token
        triedAt = now()
        val reply = runBlocking { withTimeoutOrNull(RENEW_TIMEOUT) { post("/v1/devices:renew", token, "{}") } }
        val renewed = reply?.let(::pairedIn)?.get("token").text
        if (renewed == null || store.load() != token) return token // The device may have been paired again meanwhile.
        return if (runCatching { store.save(renewed) }.isSuccess) renewed else token
    }

    private suspend fun post(path: String, token: String, json: String): Reply = Connection(url, options, {
        token
    }, now).postPlain(path, json)
}

/** Returns when the service made a token, if it is a paired device's. */
private fun issuedAt(token: String): Long? {
    val claims = token.split(".").getOrNull(1)?.decodeBase64()?.utf8()?.let(JsonObject.serializer()::decodeOrNull)
    return (claims?.get("iat") as? JsonPrimitive)?.longOrNull?.takeIf { claims["paired"] == JsonPrimitive(true) }?.times(SECOND)
}

private fun pairedIn(reply: Reply): JsonObject? =
    JsonObject.serializer().decodeOrNull(reply.body)?.takeIf { reply.status == Status.OK && it["token"].text?.let(::issuedAt) != null }
