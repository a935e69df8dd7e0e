package oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.paimon.append.cluster.IncrementalClusterManager;
import org.apache.paimon.compact.CompactUnit;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.sort.zorder.ZIndexer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;

/** Incremental clustering with Paimon's picks and its z-order. One sort in memory stands in for Flink's or Spark's. */
final class Clusterings {
    private record Placed(byte[] place, BinaryRow row) {}

    static void printPicks(FileStoreTable table, boolean full, Consumer<JsonNode> out) {
        for (CompactUnit unit : new IncrementalClusterManager(table).createCompactUnits(full).values()) {
            ObjectNode pick = Json.object().put("level", unit.outputLevel());
            ArrayNode files = pick.putArray("files");
            unit.files().stream().map(DataFileMeta::fileName).sorted().forEach(files::add);
            out.accept(pick);
        }
    }

    static List<CommitMessage> prepare(FileStoreTable table, boolean full, int fileRows) throws Exception {
        IncrementalClusterManager manager = new IncrementalClusterManager(table);
        Map<BinaryRow, CompactUnit> units = manager.createCompactUnits(full);
        List<CommitMessage> messages = new ArrayList<>();
        for (var read : manager.toSplitsAndRewriteDvFiles(units).entrySet()) {
            List<Placed> rows = sorted(table, manager.clusterKeys(), read.getValue().getLeft());
            List<DataFileMeta> written = new ArrayList<>();
            for (int first = 0; first < rows.size(); first += fileRows) {
                written.addAll(write(table, rows.subList(first, Math.min(rows.size(), first + fileRows))));
            }
            CompactUnit unit = units.get(read.getKey());
            List<DataFileMeta> after = IncrementalClusterManager.upgrade(written, unit.outputLevel());
            CompactIncrement change = new CompactIncrement(unit.files(), after, List.of());
            messages.add(new CommitMessageImpl(read.getKey(), 0, -1, DataIncrement.emptyIncrement(), change));
            if (read.getValue().getRight() != null) {
                messages.add(read.getValue().getRight());
            }
        }
        return messages;
    }

    private static List<Placed> sorted(FileStoreTable table, List<String> columns, List<DataSplit> splits)
            throws Exception {
        ZIndexer curve = new ZIndexer(table.rowType(), columns, table.coreOptions().varTypeSize());
        curve.open();
        InternalRowSerializer copier = new InternalRowSerializer(table.rowType());
        List<Placed> rows = new ArrayList<>();
        for (DataSplit split : splits) {
            table.newRead()
                    .createReader(split)
                    .forEachRemaining(row -> rows.add(new Placed(curve.index(row).clone(), copier.toBinaryRow(row).copy())));
        }
        rows.sort((a, b) -> Arrays.compareUnsigned(a.place(), b.place()));
        return rows;
    }

    private static List<DataFileMeta> write(FileStoreTable table, List<Placed> rows) throws Exception {
        try (BatchTableWrite write = Tables.with(table, "write-only", "true").newBatchWriteBuilder().newWrite()) {
            for (Placed placed : rows) {
                write.write(placed.row());
            }
            return ((CommitMessageImpl) write.prepareCommit().get(0)).newFilesIncrement().newFiles();
        }
    }
}
