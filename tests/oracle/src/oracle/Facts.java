package oracle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.DeletionFile;

/** What Paimon reports of a table's latest snapshot and its live files. */
final class Facts {
    static ObjectNode latestSnapshot(FileStoreTable table) {
        Snapshot snapshot = table.snapshotManager().latestSnapshot();
        if (snapshot == null) {
            return Json.object().putNull("snapshot");
        }
        ObjectNode json =
                Json.object()
                        .put("snapshot", snapshot.id())
                        .put("commitKind", snapshot.commitKind().name())
                        .put("schemaId", snapshot.schemaId())
                        .put("totalRecordCount", snapshot.totalRecordCount())
                        .put("deltaRecordCount", snapshot.deltaRecordCount())
                        .put("changelogRecordCount", snapshot.changelogRecordCount());
        ObjectNode indexFiles = json.putObject("indexFiles");
        if (snapshot.indexManifest() != null) {
            for (var entry : table.indexManifestFileReader().read(snapshot.indexManifest())) {
                String type = entry.indexFile().indexType();
                long files = indexFiles.path(type).path("files").asLong(0) + 1;
                long entries = indexFiles.path(type).path("entries").asLong(0) + entry.indexFile().rowCount();
                indexFiles.putObject(type).put("files", files).put("entries", entries);
            }
        }
        return json;
    }

    static List<JsonNode> liveFiles(FileStoreTable table) throws IOException {
        Map<String, Long> deleted = deletedRowsByFile(table);
        List<JsonNode> files = new ArrayList<>();
        for (ManifestEntry entry : Tables.liveEntries(table)) {
            DataFileMeta file = entry.file();
            ObjectNode json = Json.object();
            json.set("partition", RowEncoder.row(entry.partition(), table.schema().logicalPartitionType()));
            json.put("keyRange", hex(file.minKey()) + " " + hex(file.maxKey()))
                    .put("keyStats", describe(file.keyStats()))
                    .put("valueStats", describe(file.valueStats()))
                    .put("valueStatsColumns", String.valueOf(file.valueStatsCols()));
            files.add(
                    json.put("directory", table.store().pathFactory().getPartitionString(entry.partition()))
                            .put("bucket", entry.bucket())
                            .put("totalBuckets", entry.totalBuckets())
                            .put("level", file.level())
                            .put("file", file.fileName())
                            .put("schemaId", file.schemaId())
                            .put("rowCount", file.rowCount())
                            .put("deleteRowCount", file.deleteRowCount().orElse(null))
                            .put("minSequence", file.minSequenceNumber())
                            .put("maxSequence", file.maxSequenceNumber())
                            .put("dvCardinality", deleted.get(file.fileName())));
        }
        files.sort(
                Comparator.comparing((JsonNode file) -> file.get("directory").asText())
                        .thenComparingInt(file -> file.get("bucket").asInt())
                        .thenComparingInt(file -> file.get("level").asInt())
                        .thenComparingLong(file -> file.get("minSequence").asLong()));
        return files;
    }

    private static String describe(SimpleStats stats) {
        StringBuilder text = new StringBuilder(hex(stats.minValues()) + " " + hex(stats.maxValues()));
        for (int i = 0; i < stats.nullCounts().size(); i++) {
            text.append(" ").append(stats.nullCounts().isNullAt(i) ? "?" : stats.nullCounts().getLong(i));
        }
        return text.toString();
    }

    private static String hex(BinaryRow row) {
        return HexFormat.of().formatHex(row.toBytes());
    }

    /** Counted from the vectors themselves, not from the cardinality that the manifest states. */
    private static Map<String, Long> deletedRowsByFile(FileStoreTable table) throws IOException {
        Map<String, Long> counts = new HashMap<>();
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            List<DeletionFile> vectors = split.deletionFiles().orElse(List.of());
            for (int i = 0; i < vectors.size(); i++) {
                if (vectors.get(i) != null) {
                    long count = DeletionVector.read(table.fileIO(), vectors.get(i)).getCardinality();
                    counts.put(split.dataFiles().get(i).fileName(), count);
                }
            }
        }
        return counts;
    }
}
