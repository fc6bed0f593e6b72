package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Action
import io.github.counterfoil.outbox.machine.Circumstances
import io.github.counterfoil.outbox.machine.Code
import io.github.counterfoil.outbox.machine.History
import io.github.counterfoil.outbox.machine.Machine
import io.github.counterfoil.outbox.machine.Outcome
import io.github.counterfoil.outbox.machine.Reply
import io.github.counterfoil.outbox.machine.Status
import io.github.counterfoil.outbox.machine.failReport
import io.github.counterfoil.outbox.machine.judge
import io.github.counterfoil.outbox.machine.judgeUnsent
import io.github.counterfoil.outbox.machine.leave
import io.github.counterfoil.outbox.machine.readHistory
import io.github.counterfoil.outbox.machine.settle
import io.github.counterfoil.outbox.machine.settleAsk
import io.github.counterfoil.outbox.machine.settleReport
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive

/** One run of the uploader's loop: it asks the machine what to do, does it, and tells the machine what came of it. */
internal class Pass(private val link: Link) {
    private val store = link.store
    private val rules = link.rules
    private val now = store.now

    private var sent = 0
    private var repaired = 0
    private var failure: Failure? = null
    private var tookNewId = false

    /** Ends every wait but a Retry-After. */
    fun wake() = store.write { wake(rules, now()) }

    /** Ends every wait, for a person's command. */
    fun force() = store.write { wake(rules, now(), Machine::force) }

    /** Makes the pass look for a restore and report a change, however recently that was done. */
    fun leave() = store.write { remember(rules) { machine.leave() } }

    suspend fun run(): Report {
        begin()
        val wait = drain()
        while (store.write { pruneSome(now(), recall(rules).machine) }) currentCoroutineContext().ensureActive()
        val offline = Failure(Code.NO_REPLY, "the device is offline", needsPerson = false).takeIf { wait == null }
        return Report(sent, repaired, failure ?: offline, if (link.online && link.woken.get()) 0 else wait ?: rules.backoff.max())
    }

    /** Tells the machine what has happened since the last pass: new rows, or a new address. */
    private fun begin() = store.write {
        remember(rules) {
            if (memory.state.hold != null && memory.address != "" && memory.address != link.addressHash) {
                memory.address = ""
                machine.force(newestKey())
            }
            machine.admit(now(), arrivals(machine), newestKey())
        }
    }

    /** Does what the machine says, and returns the wait that it ends with. That is null if the device is offline. */
    private suspend fun drain(): Long? {
        while (link.online) {
            currentCoroutineContext().ensureActive()
            val (action, batch) = store.write {
                val machine = recall(rules).machine
                val now = now()
                val action = machine.next(now, view(machine, now))
                action to (action as? Action.Send)?.let { loadBatch(it, now) }
            }
            when (action) {
                is Action.Send -> batch?.let { upload(it) }
                is Action.Ask -> ask(action)
                is Action.Report -> report()
                is Action.Wait -> return action.millis
            }
        }
        return null
    }

    /** Makes a request in the name of the outbox's owner. While it has none, it asks the service first, and fails if that does. */
    private suspend fun asOwner(failed: (Reply) -> Unit, request: suspend (owner: String) -> Unit) {
        val known = store.read { owner() }
        if (known != "") return request(known)
        val reply = link.connection.get(WHOAMI_PATH)
        val signedIn = ownerIn(reply) ?: return failed(reply)
        request(store.write { claim(signedIn) })
    }

    private suspend fun upload(batch: Batch) {
        val rows = batch.action.rows
        asOwner(failed = { settle(batch, it, judgeUnsent(rows.size, it)) }) { owner ->
            val reply = link.connection.post(batch.action.kind.route.path, owner, batch.encode())
            settle(batch, reply, judge(rows.map { it.id }, owner, reply))
        }
    }

    private fun settle(batch: Batch, reply: Reply, outcome: Outcome) {
        // If connectivity went meanwhile, that is not held against the rows.
        if (outcome.answered || link.online) store.write { record(batch, reply, outcome) }
    }

    /** Hands an upload's outcome to the machine, and stores what it decides. */
    private fun Database.record(batch: Batch, reply: Reply, outcome: Outcome) = remember(rules) {
        val now = now()
        val stuckBefore = kinds().associateWith { machine.lane(it).stuck }
        val settlement = machine.settle(batch.action, reply, outcome, Circumstances(now, link.zone(), link.random(), waitingKinds()))
        if (settlement.restored) repaired += repairAll(now)
        for ((update, loaded) in settlement.updates.zip(batch.loaded)) {
            if (update.state != RowState.SENT) {
                recordFailure(update, loaded, now)
            } else if (recordConfirmation(loaded, now, outcome.history?.time)) {
                sent++
            }
        }
        if (settlement.passed) failure = null
        settlement.failure?.let {
            memory.address = link.addressHash
            if (settlement.holds) failure = Failure(it.code, it.message, needsPerson = false)
        }
        for ((kind, before) in stuckBefore) {
            val stuck = machine.lane(kind).stuck
            if (stuck !== before || (stuck != null && settlement.restored)) showStuck(kind, stuck, rules.stuckAfter)
        }
        repaired += repairGaps(outcome.gaps, batch.action.rows.mapTo(HashSet()) { it.runId }, rules, now)
    }

    private suspend fun ask(action: Action.Ask) = asOwner(failed = { recordAnswer(action, null) }) { owner ->
        val body = json.encodeToString(CheckRequest.serializer(), CheckRequest(emptyList(), action.marks))
        val reply = link.connection.post(CHECK_PATH, owner, body.encodeToByteArray())
        recordAnswer(action, readHistory(reply.body).takeIf { reply.status == Status.OK })
    }

    private fun recordAnswer(action: Action.Ask, history: History?) = store.write {
        remember(rules) {
            if (machine.settleAsk(now(), action, history)) {
                repaired += repairAll(now())
                for (kind in kinds()) machine.lane(kind).stuck?.let { showStuck(kind, it, rules.stuckAfter) }
            }
        }
    }

    private suspend fun report() = asOwner(failed = { store.write { remember(rules) { machine.failReport(now()) } } }) { owner ->
        val (countedAt, standing, report) = store.write { now().let { Triple(it, standing(), nextReport(link.deviceName, link.app, it)) } }
        val reply = link.connection.post(REPORT_PATH, owner, json.encodeToString(DeviceReport.serializer(), report).encodeToByteArray())
        val taken = reply.status == Status.CONFLICT && reply.problem?.code == Code.TAKEN
        store.write {
            remember(rules) {
                if (taken && !tookNewId && isLatest(report)) {
                    tookNewId = true
                    becomeNewDevice(machine, now())
                } else {
                    machine.settleReport(now(), countedAt, standing, delivered = reply.status == Status.NO_CONTENT)
                }
            }
        }
    }
}
