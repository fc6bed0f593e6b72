package io.github.counterfoil.outbox

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive

private val NEW_COLUMNS = listOf(
    "counterfoil_outbox ADD COLUMN report_number INTEGER NOT NULL DEFAULT 0",
    "counterfoil_outbox ADD COLUMN installation TEXT NOT NULL DEFAULT ''",
    "counterfoil_outbox ADD COLUMN damage TEXT NOT NULL DEFAULT ''",
    "counterfoil_outbox ADD COLUMN rescues INTEGER NOT NULL DEFAULT 0",
    "counterfoil_outbox ADD COLUMN rescued_at INTEGER NOT NULL DEFAULT 0",
    "counterfoil_rows ADD COLUMN occurred_at INTEGER",
    "counterfoil_rows ADD COLUMN age_at INTEGER",
    "counterfoil_rows ADD COLUMN confirmed_at INTEGER",
)

/** Version 1 kept its lanes in a list, in this order. */
private val LISTED_KINDS = listOf("event", "sale", "stock-movement")

private const val KEYS_PER_READ = 1000

/** Upgrades tables of version 1. Their column `sold_at` stays unused, since an old SQLite cannot drop one. */
internal fun Database.upgradeToVersion2() {
    for (column in NEW_COLUMNS) execute("ALTER TABLE $column")
    createTable("open_steps")
    execute("UPDATE counterfoil_rows SET age_at = queued_at WHERE kind = 'event'")
    dateRecords()
    createIndex("by_age")
    val memory = query("SELECT memory FROM counterfoil_outbox") { text() }.first()
    execute("UPDATE counterfoil_outbox SET version = 2, memory = ?", upgradeMemory(memory))
}

private fun Database.dateRecords() {
    var after = 0L
    do {
        val keys =
            query("SELECT key FROM counterfoil_rows WHERE key > ? AND kind <> 'event' ORDER BY key LIMIT $KEYS_PER_READ", after) { long() }
        for (key in keys) {
            after = key
            val time = readTime(fieldsOf(body(key).decodeToString())?.get("occurred_at")) ?: continue
            execute("UPDATE counterfoil_rows SET occurred_at = ?, age_at = min(?, queued_at) WHERE key = ?", time, time, key)
        }
    } while (keys.isNotEmpty())
}

/** Keeps the hold and the lanes. The last report is forgotten, since it said less than one does now. */
private fun upgradeMemory(text: String): String {
    val memory = fieldsOf(text) ?: return "{}"
    val state = memory["state"] as? JsonObject ?: return "{}"
    val lanes = JsonObject(LISTED_KINDS.zip((state["lanes"] as? JsonArray).orEmpty()).toMap())
    val turn = JsonPrimitive(LISTED_KINDS.getOrNull((state["turn"].whole ?: 0).toInt() - 1).orEmpty())
    val upgraded = state - setOf("witnesses", "reported") + mapOf("lanes" to lanes, "turn" to turn)
    return JsonObject(memory + ("state" to JsonObject(upgraded))).toString()
}
