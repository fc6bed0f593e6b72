package app.cash.sqldelight.driver.android

import app.cash.sqldelight.db.SqlDriver

/** Has the name of SQLDelight's own class, which needs Android. */
class AndroidSqliteDriver(driver: SqlDriver) : SqlDriver by driver
