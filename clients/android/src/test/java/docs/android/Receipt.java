package docs.android;

import androidx.annotation.NonNull;
import androidx.room.Entity;
import androidx.room.PrimaryKey;

/** A sale as the app keeps it. */
@Entity
public class Receipt {
    @PrimaryKey @NonNull public final String id;
    public final String json;

    public Receipt(@NonNull String id, String json) {
        this.id = id;
        this.json = json;
    }

    public String toJson() {
        return json;
    }
}
