package docs.android;

import androidx.room.Dao;
import androidx.room.Database;
import androidx.room.Delete;
import androidx.room.Insert;
import androidx.room.Query;
import androidx.room.RoomDatabase;
import java.util.List;

/** The app's own database in docs/android.md. It is in Java, because Room's compiler is quicker on that. */
@Database(entities = Receipt.class, version = 2, exportSchema = false)
public abstract class ShopDatabase extends RoomDatabase {
    public abstract Receipts receipts();

    public Receipts oldQueue() {
        return receipts();
    }

    @Dao
    public interface Receipts {
        @Insert
        void insert(Receipt receipt);

        @Delete
        void delete(Receipt receipt);

        @Query("SELECT * FROM Receipt ORDER BY id")
        List<Receipt> unsent();
    }
}
