package io.github.counterfoil.android

import io.github.counterfoil.outbox.Counts
import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.StoredToken
import io.github.counterfoil.outbox.TokenFile
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.jsonObject
import kotlinx.serialization.json.jsonPrimitive
import kotlin.test.Test
import kotlin.test.assertEquals

class PairingTest : TillTest() {
    @Test
    fun `a paired till says that it is blocked, and sends its sale once the block is lifted`() {
        val ownersToken = Serve.token(account, "owner")
        val made = Json.parseToJsonElement(Serve.call("POST", "pairings", ownersToken, """{"name":"till-2"}""")).jsonObject
        val tokens = StoredToken(Serve.url, TokenFile(app.noBackupFilesDir.resolve("token")), options)
        val pairing = tokens.pairBlocking(made.getValue("code").jsonPrimitive.content)
        val block = """{"sub":"${pairing.sub}","reason":"stolen"}"""
        Serve.call("POST", "blocks", ownersToken, block)

        andStep { Counterfoil.inOwnDatabase(app, "shop.db", pairing.owner, Serve.url, options, tokens) }.use { till ->
            andStep { till.outbox.add(Kind.SALE, sale("a")) }
            till.uploader.syncBlocking()
            assertEquals("This device is blocked.", till.outbox.hold()?.failure?.problem)
            Serve.call("POST", "blocks:lift", ownersToken, block)
            andStep { till.uploader.wake() }
            till.outbox.awaitCounts(Counts(0, 0, 1))
        }
        assertEquals(listOf("a"), heldSales())
    }
}
