package io.github.counterfoil.outbox

private val NAME = Regex("[a-z][a-z0-9-]{0,39}")

/** What a row holds: an event, or a record of one of the kinds that the service's catalog declares. */
public class Kind internal constructor(
    /** The name that the service and the command line use, such as `stock-movement`. */
    public val wireName: String,
) {
    internal val isRecord: Boolean get() = this != EVENT

    internal val idField: String get() = if (isRecord) "local_id" else "id"

    internal val route: Route
        get() = when (this) {
            EVENT -> Route("/v1/runs/events:batchAppend", "events")
            SALE -> Route("/v1/sales:push", "sales")
            STOCK_MOVEMENT -> Route("/v1/stock-movements:push", "movements")
            else -> Route("/v1/records:push?kind=$wireName", "records")
        }

    /** Gives one spelling to ids that the service takes for the same. */
    internal fun fold(id: String): String = if (isRecord) id else id.lowercase()

    override fun equals(other: Any?): Boolean = other is Kind && other.wireName == wireName

    override fun hashCode(): Int = wireName.hashCode()

    override fun toString(): String = wireName

    public companion object {
        /** Something that happened in a workflow run. */
        @JvmField
        public val EVENT: Kind = Kind("event")

        /** A receipt, or a refund. */
        @JvmField
        public val SALE: Kind = Kind("sale")

        /** A change in the stock of one product. */
        @JvmField
        public val STOCK_MOVEMENT: Kind = Kind("stock-movement")

        /**
         * Returns the kind of a name, such as `inspection`. Its rows show as stuck until the service's catalog declares it.
         *
         * @throws IllegalArgumentException if no kind can have the name.
         */
        @JvmStatic
        public fun of(name: String): Kind {
            require(NAME.matches(name)) { "the kind ${quoted(name)} must be 1 to 40 of a-z 0-9 - and start with a letter" }
            require(name != "run") { "the kind \"run\" is reserved; a run's rows are of the kind \"event\"" }
            return Kind(name)
        }
    }
}

/** Where a kind's rows are posted, and the member of the body that lists them. */
internal class Route(val path: String, val listField: String)
