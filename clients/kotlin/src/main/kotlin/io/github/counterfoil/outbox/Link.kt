package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Rules
import okio.ByteString.Companion.encodeUtf8
import java.util.TimeZone
import java.util.concurrent.atomic.AtomicBoolean

/** What the passes of one [Uploader] share. */
internal class Link(
    val store: Store,
    val rules: Rules,
    url: String,
    options: UploaderOptions,
    tokens: TokenSource,
    /** Draws the numbers for jitter. */
    val random: () -> Long,
    val zone: () -> TimeZone,
) {
    val connection: Connection = Connection(url, options, tokens, store.now)
    val addressHash: String = connection.address.encodeUtf8().sha256().hex().take(16)
    val deviceName: String? = options.deviceName
    val app: String? = options.app

    @Volatile
    var online: Boolean = true
    val woken: AtomicBoolean = AtomicBoolean()
}
