package oracle;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** Data evolution: new values for some columns of the ranges of rows that an unpartitioned table has. */
final class ColumnWrites {
    static List<CommitMessage> prepare(FileStoreTable table, JsonNode step) throws Exception {
        RowType type = table.rowType().project(Json.strings(step.required("names")));
        SplittableRandom random = new SplittableRandom(step.required("seed").asLong());
        RandomValues values = new RandomValues(random, step.path("nullRate").asDouble(0), 0.1);
        TreeSet<ManifestEntry> ranges = new TreeSet<>(Comparator.comparing(entry -> entry.file().firstRowId()));
        Tables.liveEntries(table).stream().filter(ColumnWrites::isOfPlainColumns).forEach(ranges::add);
        List<CommitMessage> messages = new ArrayList<>();
        for (ManifestEntry range : ranges) {
            if (random.nextDouble() >= step.path("rate").asDouble(1)) {
                continue;
            }
            try (BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
                write.withWriteType(type);
                for (long count = range.file().rowCount(); count > 0; count--) {
                    ObjectNode row = Json.object();
                    for (DataField field : type.getFields()) {
                        row.set(field.name(), values.next(field.type(), step.path("columns").path(field.name())));
                    }
                    write.write(RowDecoder.row(row, type));
                }
                CommitMessageImpl written = (CommitMessageImpl) write.prepareCommit().get(0);
                List<DataFileMeta> files = placed(written.newFilesIncrement().newFiles(), range.file().firstRowId());
                DataIncrement placed = new DataIncrement(files, List.of(), List.of());
                messages.add(new CommitMessageImpl(
                        written.partition(), written.bucket(), written.totalBuckets(), placed, CompactIncrement.emptyIncrement()));
            }
        }
        return messages;
    }

    private static boolean isOfPlainColumns(ManifestEntry entry) {
        return !entry.file().fileName().endsWith(".blob") && !entry.file().fileName().contains(".vector.");
    }

    /** The files of one column of blobs follow each other. */
    private static List<DataFileMeta> placed(List<DataFileMeta> files, long firstRowId) {
        Map<List<String>, Long> ends = new HashMap<>();
        List<DataFileMeta> placed = new ArrayList<>();
        for (DataFileMeta file : files) {
            long end = ends.merge(file.writeCols(), file.rowCount(), Long::sum);
            placed.add(file.assignFirstRowId(firstRowId + end - file.rowCount()));
        }
        return placed;
    }

    static List<CommitMessage> compact(FileStoreTable table) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        for (DataEvolutionCompactTask task : new DataEvolutionCompactCoordinator(table, false, false, table.latestSnapshot().get()).plan()) {
            messages.add(task.doCompact(table, "oracle"));
        }
        return messages;
    }
}
