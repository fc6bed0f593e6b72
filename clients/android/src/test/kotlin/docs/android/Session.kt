package docs.android

/** The app's own sign-in in docs/android.md. */
class Session(val account: String, val branch: String, val serviceUrl: String, val token: (refresh: Boolean) -> String) {
    companion object {
        var current: Session? = null

        fun saved(): Session? = current
    }
}
