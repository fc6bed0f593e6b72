package io.github.counterfoil.android

import android.content.Context
import android.util.Log
import androidx.work.CoroutineWorker
import androidx.work.WorkerParameters

/** Makes one step of an uploader. Only WorkManager makes one, by the class's name, which scheduled work keeps across updates of the app. */
internal class UploadWorker(context: Context, parameters: WorkerParameters) : CoroutineWorker(context, parameters) {
    override suspend fun doWork(): Result {
        val name = inputData.getString(DATABASE).orEmpty()
        val scheduler = Scheduler.of(name)
        if (scheduler == null) {
            Log.w(LOG_TAG, "the outbox in $name is not open, so it is not uploaded; open it in Application.onCreate")
            return Result.success() // Opening it schedules a step.
        }
        return if (scheduler.step(inputData.getBoolean(HAS_INTERNET, false))) Result.success() else Result.retry()
    }

    companion object {
        // The keys of its input.
        const val DATABASE = "database"
        const val HAS_INTERNET = "hasInternet"
    }
}
