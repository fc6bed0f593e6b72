package io.github.counterfoil.outbox

import okhttp3.Interceptor
import okhttp3.Protocol
import okhttp3.Response
import java.io.IOException
import java.net.Socket
import java.net.SocketTimeoutException

/**
 * Stops a request before its first byte if the other end has closed the connection, as a proxy may after any reply.
 *
 * OkHttp looks only after ten idle seconds, and otherwise relies on repeating the request, which an upload does not allow.
 */
internal object ClosedConnections : Interceptor {
    /** The request is safe to make again. */
    class NothingSent : IOException("the connection was closed before the request left")

    override fun intercept(chain: Interceptor.Chain): Response {
        // OkHttp itself keeps reading an HTTP/2 connection, and so knows when it ends.
        val socket = chain.connection()?.takeIf { it.protocol() == Protocol.HTTP_1_1 }?.socket()
        if (socket != null && !isQuiet(socket)) {
            socket.close()
            throw NothingSent()
        }
        return chain.proceed(chain.request())
    }

    /** An open connection has nothing to read between requests. */
    private fun isQuiet(socket: Socket): Boolean {
        val timeout = socket.soTimeout
        socket.soTimeout = 1
        try {
            socket.getInputStream().read()
            return false
        } catch (_: SocketTimeoutException) {
            socket.soTimeout = timeout
            return true
        } catch (_: IOException) {
            return false
        }
    }
}
