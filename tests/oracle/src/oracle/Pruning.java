package oracle;

import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;

/** Shows how much of a table's Parquet files Java can skip. */
final class Pruning {
    /** How many rows are decoded in the search for a value of a STRING column. The rest were skipped. */
    static long rowsDecoded(FileStoreTable table, String column, String value) throws Exception {
        int position = table.rowType().getFieldIndex(column);
        Predicate isEqual = new PredicateBuilder(table.rowType()).equal(position, BinaryString.fromString(value));
        ReadBuilder filtered = table.newReadBuilder().withFilter(List.of(isEqual));
        long[] rows = {0};
        filtered.newRead().createReader(filtered.newScan().plan()).forEachRemaining(row -> rows[0]++);
        return rows[0];
    }

    /** The number of pages of each column chunk, and the order that its page index states. */
    static ObjectNode pages(Path file) throws Exception {
        ObjectNode chunks = Json.object();
        var path = new org.apache.paimon.fs.Path(file.toUri());
        try (var reader = ParquetUtil.getParquetReader(LocalFileIO.create(), path, file.toFile().length(), new Options())) {
            int group = 0;
            for (var block : reader.getRowGroups()) {
                for (var chunk : block.getColumns()) {
                    var index = reader.readColumnIndex(chunk);
                    chunks.putObject(group + " " + chunk.getPath().toDotString())
                            .put("pages", reader.readOffsetIndex(chunk).getPageCount())
                            .put("order", index == null ? null : index.getBoundaryOrder().name());
                }
                group++;
            }
        }
        return chunks;
    }
}
