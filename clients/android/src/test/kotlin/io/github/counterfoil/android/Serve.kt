package io.github.counterfoil.android

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonArray
import kotlinx.serialization.json.jsonObject
import okhttp3.OkHttpClient
import okhttp3.Request
import okhttp3.RequestBody.Companion.toRequestBody
import java.nio.file.Files
import kotlin.concurrent.thread

/** A real `counterfoil serve` that the tests share. Each test has an account of its own. */
object Serve {
    private val folder = Files.createTempDirectory("counterfoil").toFile()
    private val process = start("serve", "--quiet", "--listen", "127.0.0.1:0")

    val url = process.inputStream.bufferedReader().readLine().substringAfter("listening on ")
    val http = OkHttpClient()

    init {
        val stop = thread(start = false) {
            process.destroyForcibly().waitFor()
            folder.deleteRecursively()
        }
        Runtime.getRuntime().addShutdownHook(stop)
    }

    fun token(account: String, role: String) =
        start("token", "--account", account, "--branch", "north", "--role", role).inputStream.bufferedReader().readText().trim()

    /** Reads a list that fits one page, such as `sales` or `devices`. */
    fun list(token: String, name: String): List<JsonObject> {
        val request = Request.Builder().url("$url/v1/$name").header("Authorization", "Bearer $token").build()
        val reply = http.newCall(request).execute().use { Json.parseToJsonElement(it.body!!.string()).jsonObject }
        return checkNotNull(reply[name]) { "$reply" }.jsonArray.map { it.jsonObject }
    }

    fun declare(kind: String) {
        call("PUT", "kinds/$kind", token("office", "admin"), "{}")
    }

    fun call(method: String, path: String, token: String, body: String): String {
        val request = Request.Builder().url("$url/v1/$path").header("Authorization", "Bearer $token").method(method, body.toRequestBody())
        return http.newCall(request.build()).execute().use { reply -> reply.body!!.string().also { check(reply.isSuccessful) { it } } }
    }

    private fun start(vararg args: String) = ProcessBuilder(System.getProperty("counterfoil.command"), *args, "--data", folder.path)
        .redirectError(ProcessBuilder.Redirect.appendTo(folder.resolve("stderr")))
        .apply { environment().keys.removeAll { it.startsWith("COUNTERFOIL_") } }
        .start()
}
