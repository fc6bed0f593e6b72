package io.github.counterfoil.android

import android.content.Context
import java.io.File
import java.io.RandomAccessFile
import java.util.UUID

/** Returns a random id that is made once for each installation of the app. It is kept in the folder that Android never backs up. */
@Synchronized
internal fun installationId(context: Context): String =
    RandomAccessFile(File(context.noBackupFilesDir, "counterfoil-installation"), "rw").use { file ->
        file.channel.lock() // Against the app's other processes. Closing the file releases it.
        val fresh = UUID.randomUUID().toString().toByteArray()
        if (file.length() < fresh.size) {
            file.write(fresh)
            file.fd.sync()
            file.seek(0)
        }
        String(ByteArray(fresh.size).also(file::readFully))
    }
