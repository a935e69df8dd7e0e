package oracle;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactCoordinator;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactTask;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.RowType;

/** Data evolution: new values for some columns of the ranges of rows that an unpartitioned table has. */
final class ColumnWrites {
    static List<CommitMessage> prepare(FileStoreTable table, JsonNode step) throws Exception {
        RowType type = table.rowType().project(Json.strings(step.required("names")));
        SplittableRandom random = new SplittableRandom(step.required("seed").asLong());
        RandomValues values = new RandomValues(random, step.path("nullRate").asDouble(0), 0.1);
        TreeSet<ManifestEntry> ranges = new TreeSet<>(Comparator.comparing(entry -> entry.file().firstRowId()));
        Tables.liveEntries(table).forEach(ranges::add);
        List<CommitMessage> messages = new ArrayList<>();
        for (ManifestEntry range : ranges) {
            if (random.nextDouble() >= step.path("rate").asDouble(1)) {
                continue;
            }
            try (BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
                write.withWriteType(type);
                for (long count = range.file().rowCount(); count > 0; count--) {
                    ObjectNode row = Json.object();
                    type.getFields().forEach(field -> row.set(field.name(), values.next(field.type(), step.path("-"))));
                    write.write(RowDecoder.row(row, type));
                }
                CommitMessageImpl written = (CommitMessageImpl) write.prepareCommit().get(0);
                DataFileMeta file = written.newFilesIncrement().newFiles().get(0);
                DataIncrement placed = new DataIncrement(
                        List.of(file.assignFirstRowId(range.file().firstRowId())), List.of(), List.of());
                messages.add(new CommitMessageImpl(
                        written.partition(), written.bucket(), written.totalBuckets(), placed, CompactIncrement.emptyIncrement()));
            }
        }
        return messages;
    }

    static List<CommitMessage> compact(FileStoreTable table) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        for (DataEvolutionCompactTask task : new DataEvolutionCompactCoordinator(table, false, false, table.latestSnapshot().get()).plan()) {
            messages.add(task.doCompact(table, "oracle"));
        }
        return messages;
    }
}
