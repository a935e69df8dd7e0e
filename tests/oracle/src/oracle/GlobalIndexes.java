package oracle;

import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.DataSplit;

/** Builds a global index over all the rows of a table with data evolution. */
final class GlobalIndexes {
    static void build(FileStoreTable table, String type, String column) throws Exception {
        SortedGlobalIndexBuilder builder = new SortedGlobalIndexBuilder(table, type).withIndexField(column);
        List<CommitMessage> messages = new ArrayList<>();
        try (IOManager spill = Scratch.spillSpace()) {
            for (DataSplit split : builder.scan().orElseThrow().getRight()) {
                messages.addAll(builder.build(split, spill));
            }
        }
        Commits.commit(table, messages);
    }
}
