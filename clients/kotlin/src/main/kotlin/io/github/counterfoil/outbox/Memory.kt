package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Machine
import io.github.counterfoil.outbox.machine.Rules
import io.github.counterfoil.outbox.machine.State
import kotlinx.serialization.Serializable

/** What uploaders remember between passes. It is kept in the database, so that every process shares it. */
@Serializable
internal class Memory(
    val state: State = State(),
    /** A hash of the address at which the last upload failed. */
    var address: String = "",
)

/** The memory as one transaction has read it, and the machine that works on it. */
internal class Recalled(val memory: Memory, val machine: Machine)

/** Reads the memory. One that is damaged starts afresh, which costs a few requests and loses no row. */
internal fun Database.recall(rules: Rules): Recalled {
    val text = query("SELECT memory FROM counterfoil_outbox") { text() }.first()
    val memory = Memory.serializer().decodeOrNull(text) ?: Memory()
    return Recalled(memory, Machine(rules, memory.state))
}

/** Changes the memory. If it comes out the same, nothing is written. */
internal fun <T> Database.remember(rules: Rules, change: Recalled.() -> T): T {
    val recalled = recall(rules)
    val result = recalled.change()
    val text = json.encodeToString(Memory.serializer(), recalled.memory)
    execute("UPDATE counterfoil_outbox SET memory = ? WHERE memory <> ?", text, text)
    return result
}

/** Makes every row due, and hands the newest key to [Machine.wake] or [Machine.force]. */
internal fun Database.wake(rules: Rules, now: Long, how: Machine.(newest: Long) -> Unit = Machine::wake) {
    makeAllDue(now)
    remember(rules) { machine.how(newestKey()) }
}

internal fun Database.describeHold(recalled: Recalled, now: Long): Hold? {
    val hold = recalled.memory.state.hold ?: return null
    val wait = waitingKinds().minOfOrNull { recalled.machine.holdWait(now, it) } ?: return null
    return Hold(Failure(hold.code, hold.message, needsPerson = false), now + wait)
}
