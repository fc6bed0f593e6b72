package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Reply
import io.github.counterfoil.outbox.machine.Status
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.runInterruptible
import kotlinx.coroutines.withTimeout
import okhttp3.Authenticator
import okhttp3.Call
import okhttp3.ConnectionPool
import okhttp3.Headers
import okhttp3.HttpUrl.Companion.toHttpUrlOrNull
import okhttp3.MediaType
import okhttp3.MediaType.Companion.toMediaType
import okhttp3.OkHttpClient
import okhttp3.Protocol
import okhttp3.Request
import okhttp3.RequestBody
import okio.Buffer
import okio.BufferedSink
import okio.ByteString
import okio.ByteString.Companion.encodeUtf8
import okio.GzipSink
import okio.buffer
import java.io.EOFException
import java.io.InterruptedIOException
import java.util.concurrent.TimeUnit

/** Lambda's own limit. A portal's endless page stops here. */
private const val MAX_REPLY_BYTES = 6L shl 20

private val LOOPBACK = Regex("""localhost|::1|127(\.[0-9]+){3}""")

/** Makes requests to the service. */
internal class Connection(url: String, options: UploaderOptions, private val tokens: TokenSource, private val now: () -> Long) {
    val address: String = checkAddress(url.trim(), options.allowHttp).trimEnd('/')

    private val timeout = options.requestTimeoutMillis

    private val http = (options.httpClient?.newBuilder() ?: OkHttpClient.Builder())
        .followRedirects(false) // A portal's redirect must not be handed the rows.
        .authenticator(Authenticator.NONE)
        .connectionPool(ConnectionPool()) // Of its own, since it is emptied after a failure.
        .addNetworkInterceptor(ClosedConnections)
        .callTimeout(timeout, TimeUnit.MILLISECONDS)
        .readTimeout(0, TimeUnit.MILLISECONDS)
        .writeTimeout(0, TimeUnit.MILLISECONDS)
        .build()

    /** Returns the source's token, or its failure. */
    private suspend fun token(refused: String?): Result<String> {
        val token = runCatching { withTimeout(timeout) { runInterruptible(Dispatchers.IO) { tokens.token(refused) } } }
        currentCoroutineContext().ensureActive()
        return token
    }

    suspend fun get(path: String): Reply = send { Request.Builder().url(address + path) }

    suspend fun post(path: String, owner: String, body: ByteArray): Reply {
        val gzipped = Buffer().apply { GzipSink(this).buffer().use { it.write(body) } }.readByteString()
        return send {
            Request.Builder().url(address + path).header("Content-Encoding", "gzip").header(OWNER_HEADER, owner).post(SentOnce(gzipped))
        }
    }

    /** Posts a little JSON that carries no rows. */
    suspend fun postPlain(path: String, json: String): Reply = send {
        Request.Builder().url(address + path).post(SentOnce(json.encodeUtf8()))
    }

    /** Makes a request, and once more if a 401 brings a fresh token. It throws only if it is cancelled. */
    private suspend fun send(request: () -> Request.Builder): Reply {
        val token = token(null).getOrElse { return noToken(it) }
        val first = sendWith(token, request())
        if (first.status != Status.UNAUTHORIZED) return first
        val fresh = token(refused = token).getOrElse { return noToken(it) }
        return if (fresh == token) first else sendWith(fresh, request())
    }

    private fun noToken(cause: Throwable) = Reply(Status.NO_REPLY, error = "get a token: ${cause.describe()}")

    private suspend fun sendWith(token: String, builder: Request.Builder): Reply {
        val bare = bareToken(token)
        if (bare.any { it !in ' '..'~' }) return Reply(Status.NO_REPLY, error = "the token has a character that no header can carry")
        val request = builder.apply { if (bare != "") header("Authorization", "Bearer $bare") }.build()
        return call(request) ?: call(request) ?: Reply(Status.NO_REPLY, error = "the connection was cut")
    }

    /** Returns null if nothing was sent, because the other end had closed the connection. */
    private suspend fun call(request: Request): Reply? {
        val call = http.newCall(request)
        return coroutineScope {
            try {
                async(Dispatchers.IO) { execute(call) }.await()
            } catch (e: CancellationException) {
                call.cancel()
                throw e
            }
        }
    }

    private fun execute(call: Call): Reply? {
        val start = now()
        try {
            call.execute().use { response ->
                val source = checkNotNull(response.body).source().apply { request(MAX_REPLY_BYTES) }
                // An HTTP/1.0 server closes after each reply, without saying so.
                if (response.protocol == Protocol.HTTP_1_0) http.connectionPool.evictAll()
                return Reply(
                    status = response.code,
                    body = source.buffer.readUtf8(),
                    owner = response.header(OWNER_HEADER)?.takeIf { owner -> owner.all { it in ' '..'~' } }.orEmpty(),
                    took = now() - start,
                    retryAfter = retryAfter(response.headers),
                )
            }
        } catch (e: Exception) {
            // Not only IOException: OkHttp throws others for some malformed headers, and Android one when the app may not use the network.
            http.connectionPool.evictAll() // A pooled connection may be as dead as the one that has just failed.
            if (e is ClosedConnections.NothingSent) return null
            val timedOut = e is InterruptedIOException
            val error = when {
                timedOut -> "timed out"
                e is EOFException || e.cause is EOFException -> "the connection was cut"
                else -> e.describe()
            }
            return Reply(Status.NO_REPLY, error = error, timedOut = timedOut)
        }
    }

    /** A date is measured against the sender's clock, since ours may be wrong. */
    private fun retryAfter(headers: Headers): Long {
        val value = headers["Retry-After"].orEmpty()
        if (value.isNotEmpty() && value.all { it in '0'..'9' }) return (value.toIntOrNull() ?: Int.MAX_VALUE) * SECOND
        return headers.getDate("Retry-After")?.let { it.time - (headers.getDate("Date")?.time ?: now()) } ?: 0
    }
}

/** A body that OkHttp never sends a second time by itself. The outbox must see every lost reply, to know what the service may hold. */
private class SentOnce(private val bytes: ByteString) : RequestBody() {
    override fun contentType(): MediaType = "application/octet-stream".toMediaType() // API Gateway passes this type on unharmed.

    override fun contentLength(): Long = bytes.size.toLong()

    override fun isOneShot(): Boolean = true

    override fun writeTo(sink: BufferedSink) {
        sink.write(bytes)
    }
}

private fun checkAddress(address: String, allowHttp: Boolean): String {
    val url = address.toHttpUrlOrNull()
    require(url != null && url.username == "" && url.password == "" && url.query == null && url.fragment == null) {
        "the service's address ${quoted(address)} is not of the form https://host[/path]"
    }
    require(url.isHttps || allowHttp || LOOPBACK.matches(url.host)) {
        "plain HTTP to ${url.host} would show the token to the network; use https, or allow HTTP"
    }
    return address
}

private fun Throwable.describe(): String = message ?: toString()
