package io.github.counterfoil.outbox

import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonArray

/** A plain model of the service. It rejects a row whose id starts with "bad". The scenario suite tests against the real one. */
class FakeService(var clock: () -> Long) : Network {
    class Backup(val held: Map<String, JsonObject>, val history: Set<String>)

    /** The rows that it holds, by id. */
    var held = mapOf<String, JsonObject>()
    val reports = mutableListOf<JsonObject>()

    /** Whose the token is. */
    var signedIn = NORTH

    private var history = setOf<String>()
    private var marksGiven = 0

    fun backUp() = Backup(held, history)

    fun restore(backup: Backup) {
        held = backup.held
        history = backup.history
    }

    override fun invoke(upload: Upload): Answer {
        if (upload.path == WHOAMI_PATH) return Answer(200, """{"account":"acme","owner":"$signedIn"}""")
        if (upload.request.header(OWNER_HEADER) != signedIn) return refusal(403, "wrong_owner")(upload)
        if (upload.path == REPORT_PATH) return Answer(204).also { reports += upload.json }
        val verdict = if (upload.json["marks"]?.jsonArray.orEmpty().all { it.text in history }) "held" else "lost"
        val mark = "m${++marksGiven}".also { history = history + it }
        val answer = """"gaps":[],"mark":"$mark","history":"$verdict","time":${clock()}"""
        if (upload.path == CHECK_PATH) return Answer(200, "{$answer}")

        val (rejected, received) = upload.ids.partition { it.startsWith("bad") }
        val (duplicates, accepted) = received.partition { it in held }
        held = held + upload.ids.zip(upload.rows).filter { it.first in accepted }
        val rejections = rejected.map { """{"id":${quoted(it)},"status":422,"code":"invalid_time","message":"not a time"}""" }
        return Answer(
            if (rejected.isEmpty()) 200 else 422,
            """{"received":${received.map(::quoted)},"accepted":${accepted.map(::quoted)},"duplicates":${duplicates.map(::quoted)},
                "rejected":$rejections,"retry":[],$answer}""",
            mapOf(OWNER_HEADER to signedIn),
        )
    }

    /** Stores the rows, and then loses the reply. */
    val losingReplies: Network = { this(it).let { _ -> unreachable(it) } }
}
