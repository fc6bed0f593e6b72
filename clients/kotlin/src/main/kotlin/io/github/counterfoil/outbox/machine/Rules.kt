package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.DAY
import io.github.counterfoil.outbox.HOUR
import io.github.counterfoil.outbox.MINUTE
import io.github.counterfoil.outbox.SECOND

/** Numbers drawn for jitter are from 0 up to, but not including, this. Half of it gives a wait with no jitter. */
internal const val RANDOM_RANGE = 1000L

/** The numbers of docs/protocol.md. All times are milliseconds. */
internal data class Rules(
    val batchRows: Int = 200,
    val batchBytes: Long = 2L shl 20,
    /** The waits after the first, second and later failures. The last one repeats. */
    val backoff: List<Long> = listOf(SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE, 5 * MINUTE),
    val jitterPercent: Long = 20,
    val maxRetryAfter: Long = 15 * MINUTE,
    /** How many failures make rows show as stuck. */
    val stuckAfter: Int = 5,
    /** How many times a batch may fail before its rows come under suspicion. */
    val splitAfter: Int = 2,
    /** How often gaps may send one row again. */
    val repairs: Int = 3,
    val requestTimeout: Long = 30 * SECOND,
    val keepSent: Long = 72 * HOUR,
    /** How long a run's first event waits for others to share its request. */
    val linger: Long = 24 * SECOND,
    /** Later events wait so many times as long, up to [longestLinger]. */
    val laterLingers: Int = 7,
    val longestLinger: Long = 168 * SECOND,
    /** How often an idle device asks about its marks. */
    val askEvery: Long = DAY,
    /** How often a device reports when nothing has changed. 0 switches reports off. */
    val reportEvery: Long = DAY,
) {
    /** Returns how long an event may wait. A run's first makes the run known, and the later ones only add to it. */
    fun lingerOf(seq: Long): Long = if (seq <= 1) linger else maxOf(linger, minOf(laterLingers * linger, longestLinger))

    /** Returns the wait after so many failures. It is never 0, so that a failure ends a pass. */
    fun waitAfter(failures: Int, random: Long): Long {
        val step = backoff[failures.coerceIn(1, backoff.size) - 1]
        val whole = 100 * RANDOM_RANGE
        return maxOf(1, step * (whole + jitterPercent * (2 * random - RANDOM_RANGE)) / whole)
    }

    /** Returns the wait for a Retry-After. Jitter only adds to it, because a request that came early would be refused again. */
    fun pauseFor(retryAfter: Long, random: Long): Long {
        val asked = retryAfter.coerceIn(0, maxRetryAfter)
        return minOf(asked + asked * jitterPercent * random / (100 * RANDOM_RANGE), maxRetryAfter)
    }

    /** Returns how many rows a batch may hold after so many halvings. */
    fun rowsAfter(halvings: Int): Int = maxOf(1, batchRows shr halvings)

    /** Returns the fewest halvings with which a batch has at most half of so many rows. */
    fun halve(rows: Int): Int = generateSequence(1) { it + 1 }.first { rowsAfter(it) <= (rows + 1) / 2 }
}

/** Returns what is left of a wait that began at [start]. It is 0 if the clock has gone back past that: catching up could take years. */
internal fun remaining(start: Long, wait: Long, now: Long): Long = if (now < start) 0 else maxOf(0, start + wait - now)
