package io.github.counterfoil.outbox

/** What an outbox can ask of the system that it runs on. The Android library has one, and most other apps need none. */
public interface Platform {
    /**
     * Returns text that names this installation of the app, and that no backup copies. It is called once, and may block.
     *
     * An outbox that was last opened by another installation is a copy. It takes a new device id and closes its open runs, since the
     * original may go on with them.
     */
    public fun installation(): String

    /** Asks for an [Uploader.step] soon. It must not block or throw. The caller may be in a transaction that has yet to commit. */
    public fun scheduleUpload()
}
