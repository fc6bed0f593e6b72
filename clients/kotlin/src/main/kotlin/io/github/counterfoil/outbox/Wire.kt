package io.github.counterfoil.outbox

import kotlinx.serialization.Serializable

// The routes and shapes of the HTTP API, as docs/openapi.yaml describes them.

internal const val CHECK_PATH = "/v1/runs:check"
internal const val REPORT_PATH = "/v1/devices:report"
internal const val WHOAMI_PATH = "/v1/whoami"
internal const val OWNER_HEADER = "Counterfoil-Owner"

/** The service's answer to an upload. All six lists are required, because proxies and captive portals answer with JSON too. */
@Serializable
internal class Ack(
    val received: List<String>,
    val accepted: List<String>,
    val duplicates: List<String>,
    val rejected: List<Rejection>,
    val retry: List<String>,
    val gaps: List<Gap>,
)

@Serializable
internal class Rejection(val index: Int = 0, val id: String = "", val code: String = "", val message: String = "")

/** What the service lacks of one run. Each range is a first and a last `seq`. */
@Serializable
internal class Gap(val runId: String = "", val missing: List<List<Long>> = emptyList())

@Serializable
internal class ErrorReply(val error: Problem) {
    @Serializable
    class Problem(val code: String, val message: String)
}

/** Asks about marks alone, so [runs] is always empty. */
@Serializable
internal class CheckRequest(val runs: List<String>, val marks: List<String>)

/** What a device tells the service about its outbox: counts and codes, never a row's content. */
@Serializable
internal class DeviceReport(
    val deviceId: String,
    /** With [nonce], lets the service tell two copies of one outbox apart. */
    val number: Long,
    val nonce: String,
    val name: String? = null,
    val app: String? = null,
    val clock: String,
    val pending: Int,
    val stuck: Int,
    val oldestUnsentAt: String? = null,
    val reasons: List<StuckReason> = emptyList(),
    val kinds: List<String> = emptyList(),
    val unsent: List<UnsentRows> = emptyList(),
    val discarded: List<DiscardedRecords> = emptyList(),
)

@Serializable
internal class StuckReason(val code: String, val count: Int)

/** [oldestAt] is null if the time of any of them is unknown. */
@Serializable
internal data class UnsentRows(val kind: String, val count: Int, val oldestAt: String? = null)

@Serializable
internal data class DiscardedRecords(val kind: String, val count: Int, val from: String, val to: String)
