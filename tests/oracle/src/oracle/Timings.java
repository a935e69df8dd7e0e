package oracle;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ReadBuilder;

/** What the benchmark needs besides compactions: scans, listings, and a table of very many files. */
final class Timings {
    /** For each table, the milliseconds of each scan. The tables take turns, so that all meet the same JVM. */
    static ArrayNode scans(List<Path> tables, int runs) throws Exception {
        ArrayNode millis = Json.NODES.arrayNode();
        tables.forEach(table -> millis.addArray());
        for (int run = 0; run < runs; run++) {
            for (int index = 0; index < tables.size(); index++) {
                long start = System.nanoTime();
                scan(Tables.open(tables.get(index)));
                ((ArrayNode) millis.get(index)).add((System.nanoTime() - start) / 1e6);
            }
        }
        return millis;
    }

    /** The number of live files, and the milliseconds of each listing. */
    static ArrayNode listings(Path table, int runs) {
        ArrayNode results = Json.NODES.arrayNode();
        for (int run = 0; run < runs; run++) {
            long start = System.nanoTime();
            int files = Tables.liveEntries(Tables.open(table)).size();
            results.addObject().put("files", files).put("wallMs", (System.nanoTime() - start) / 1e6);
        }
        return results;
    }

    /** Commits the live files again under names that nothing has, so the table can be planned but not read. */
    static void multiply(FileStoreTable table, int times) throws Exception {
        List<ManifestEntry> entries = Tables.liveEntries(table);
        for (int copy = 1; copy < times; copy++) {
            List<CommitMessage> messages = new ArrayList<>();
            for (ManifestEntry entry : entries) {
                DataFileMeta file = entry.file().rename("data-" + UUID.randomUUID() + "-0.parquet");
                DataIncrement added = new DataIncrement(List.of(file), List.of(), List.of());
                messages.add(new CommitMessageImpl(
                        entry.partition(), entry.bucket(), entry.totalBuckets(), added, CompactIncrement.emptyIncrement()));
            }
            Commits.commit(table, messages);
        }
    }

    private static void scan(FileStoreTable table) throws Exception {
        List<InternalRow.FieldGetter> getters = new ArrayList<>();
        table.rowType().getFieldTypes().forEach(type -> getters.add(InternalRow.createFieldGetter(type, getters.size())));
        ReadBuilder builder = table.newReadBuilder();
        long[] values = {0};
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> {
            for (InternalRow.FieldGetter getter : getters) {
                values[0] += getter.getFieldOrNull(row) == null ? 0 : 1;
            }
        });
        if (values[0] == 0) {
            throw new IllegalStateException("the table is empty");
        }
    }
}
