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
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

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
            TableSchema schema = table.schemaManager().schema(file.schemaId());
            RowType keys = schema.logicalTrimmedPrimaryKeysType();
            RowType values = schema.logicalRowType();
            List<String> listed = file.valueStatsCols() == null ? file.writeCols() : file.valueStatsCols();
            ArrayNode binaryBounds = json.putArray("binaryBounds");
            json.put("keyRange", hex(file.minKey()) + " " + hex(file.maxKey()))
                    .put("keyStats", describe(file.keyStats(), keys.getFields(), binaryBounds))
                    .put("valueStats", describe(file.valueStats(), fieldsNamed(listed, values), binaryBounds))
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

    /** Row tracking's columns are not in the schema, and are BIGINT. */
    private static List<DataField> fieldsNamed(List<String> names, RowType type) {
        if (names == null) {
            return type.getFields();
        }
        return names.stream()
                .map(name -> type.containsField(name) ? type.getField(name) : new DataField(0, name, DataTypes.BIGINT()))
                .toList();
    }

    /** The bounds of binary columns go to {@code binaryBounds} instead, since lithify leaves some of them out. */
    private static String describe(SimpleStats stats, List<DataField> fields, ArrayNode binaryBounds) {
        StringBuilder text = new StringBuilder();
        for (BinaryRow bounds : List.of(stats.minValues(), stats.maxValues())) {
            text.append(hex(withoutBinary(bounds, fields, binaryBounds))).append(" ");
        }
        for (int i = 0; i < stats.nullCounts().size(); i++) {
            text.append(" ").append(stats.nullCounts().isNullAt(i) ? "?" : stats.nullCounts().getLong(i));
        }
        return text.toString();
    }

    private static BinaryRow withoutBinary(BinaryRow bounds, List<DataField> fields, ArrayNode taken) {
        boolean hasBinary = fields.stream().anyMatch(field -> field.type().is(DataTypeFamily.BINARY_STRING));
        if (!hasBinary || bounds.getFieldCount() != fields.size()) {
            return bounds;
        }
        GenericRow rest = new GenericRow(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            DataType type = fields.get(i).type().nullable();
            Object bound = InternalRow.createFieldGetter(type, i).getFieldOrNull(bounds);
            if (bound instanceof byte[] bytes) {
                taken.add(HexFormat.of().formatHex(bytes));
            } else {
                rest.setField(i, bound);
            }
        }
        DataType[] types = fields.stream().map(field -> field.type().nullable()).toArray(DataType[]::new);
        return new InternalRowSerializer(types).toBinaryRow(rest);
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
