import static org.junit.Assert.assertEquals;

import io.github.counterfoil.outbox.Counts;
import io.github.counterfoil.outbox.Kind;
import io.github.counterfoil.outbox.Node;
import io.github.counterfoil.outbox.Outbox;
import io.github.counterfoil.outbox.Recorder;
import io.github.counterfoil.outbox.RowState;
import io.github.counterfoil.outbox.RunStatus;
import io.github.counterfoil.outbox.SqliteFileDriver;
import io.github.counterfoil.outbox.Uploader;
import io.github.counterfoil.outbox.UploaderOptions;
import java.io.IOException;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** Uses the library from Java, and from outside its package. */
public class JavaUseTest {
    @Rule public TemporaryFolder folder = new TemporaryFolder();

    @Test
    public void anAppInJavaQueuesUploadsAndDecides() throws Exception {
        try (SqliteFileDriver driver = new SqliteFileDriver(folder.newFile())) {
            Outbox outbox = new Outbox(driver, Outbox.ownerOf("acme", "north"));
            outbox.add(Kind.SALE, "{\"local_id\":\"loc-0007\",\"total\":12.50}");
            outbox.add(Kind.of("inspection"), "{\"local_id\":\"loc-0008\"}");
            Recorder run = outbox.startRun("restock");
            run.nodeStarted(new Node("pay"));
            run.finish(RunStatus.SUCCEEDED);

            UploaderOptions options = new UploaderOptions();
            options.setDeviceName("till-2");
            Uploader uploader = new Uploader(outbox, "http://127.0.0.1", options, refused -> {
                throw new IOException("signed out");
            });
            assertEquals("no_reply", uploader.stepBlocking().getFailure().getCode());

            outbox.discard(outbox.rows(RowState.PENDING).get(0).getKey(), "a test sale");
            assertEquals(new Counts(4, 0, 0), outbox.counts());
        }
    }
}
