package oracle;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.predicate.CompareUtils;
import org.apache.paimon.predicate.LeafPredicate;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.TableRead;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;

/** Checks that skipping manifests, files, row groups and pages by their statistics loses no row. */
final class Filters {
    /** Filters every plain column at its least, middle and greatest value, and by null. */
    static ObjectNode check(FileStoreTable table) throws Exception {
        List<InternalRow> all = read(table, table.newReadBuilder());
        long files = filesOf(table.newReadBuilder().newScan().plan().splits());
        ObjectNode result = Json.object();
        ArrayNode wrong = result.putArray("wrong");
        int filters = 0;
        int skipping = 0;
        for (int column = 0; column < table.rowType().getFieldCount(); column++) {
            // lithify leaves out some bounds of binary columns that Java 2.0 writes.
            boolean isBinary = table.rowType().getTypeAt(column).is(DataTypeFamily.BINARY_STRING);
            for (Map.Entry<String, Predicate> test : predicatesOn(table, column, all).entrySet()) {
                String name = table.rowType().getFieldNames().get(column) + " " + test.getKey();
                Predicate predicate = test.getValue();
                long expected = all.stream().filter(predicate::test).count();
                filters++;
                try {
                    ReadBuilder filtered = table.newReadBuilder().withFilter(predicate).withProjection(new int[] {column});
                    List<Split> splits = filtered.newScan().plan().splits();
                    long found = countMatches(table.rowType(), column, predicate, filtered.newRead(), splits);
                    if (found != expected) {
                        wrong.add(name + ": " + found + " rows, not " + expected);
                    }
                    skipping += !isBinary && filesOf(splits) < files ? 1 : 0;
                } catch (Exception e) {
                    wrong.add(name + ": " + Failures.describe(e));
                }
            }
        }
        return result.put("filters", filters).put("filtersThatSkipFiles", skipping);
    }

    /** The same filters, each with its value and the number of rows for which Java finds it true. */
    static void printMatches(FileStoreTable table, Consumer<ObjectNode> out) throws Exception {
        List<InternalRow> all = read(table, table.newReadBuilder());
        for (int column = 0; column < table.rowType().getFieldCount(); column++) {
            for (Map.Entry<String, Predicate> test : predicatesOn(table, column, all).entrySet()) {
                ObjectNode match = Json.object().put("column", column).put("test", test.getKey());
                for (Object value : ((LeafPredicate) test.getValue()).literals()) {
                    match.set("value", RowEncoder.value(value, table.rowType().getTypeAt(column)));
                }
                out.accept(match.put("rows", all.stream().filter(test.getValue()::test).count()));
            }
        }
    }

    private static Map<String, Predicate> predicatesOn(FileStoreTable table, int column, List<InternalRow> rows) {
        DataType type = table.rowType().getTypeAt(column);
        if (type.is(DataTypeFamily.CONSTRUCTED) || List.of("VARIANT", "BLOB").contains(type.getTypeRoot().name())) {
            return Map.of();
        }
        InternalRow.FieldGetter getter = InternalRow.createFieldGetter(type, column);
        List<Object> values =
                rows.stream()
                        .filter(row -> !row.isNullAt(column))
                        .map(getter::getFieldOrNull)
                        .sorted((a, b) -> CompareUtils.compareLiteral(type, a, b))
                        .toList();
        PredicateBuilder builder = new PredicateBuilder(table.rowType());
        Map<String, Predicate> predicates = new LinkedHashMap<>();
        predicates.put("is null", builder.isNull(column));
        predicates.put("is not null", builder.isNotNull(column));
        if (!values.isEmpty()) {
            Object middle = values.get(values.size() / 2);
            predicates.put("<= least", builder.lessOrEqual(column, values.get(0)));
            predicates.put("= middle", builder.equal(column, middle));
            predicates.put("> middle", builder.greaterThan(column, middle));
            predicates.put(">= greatest", builder.greaterOrEqual(column, values.get(values.size() - 1)));
        }
        return predicates;
    }

    /** {@code read} gives only the filter's column, which is several times quicker in a wide table. */
    private static long countMatches(RowType type, int column, Predicate predicate, TableRead read, List<Split> splits)
            throws Exception {
        InternalRow.FieldGetter getter = InternalRow.createFieldGetter(type.getTypeAt(column), 0);
        GenericRow whole = new GenericRow(type.getFieldCount());
        long[] matches = {0};
        for (Split split : splits) {
            read.createReader(split).forEachRemaining(row -> {
                whole.setField(column, getter.getFieldOrNull(row));
                matches[0] += predicate.test(whole) ? 1 : 0;
            });
        }
        return matches[0];
    }

    private static List<InternalRow> read(FileStoreTable table, ReadBuilder builder) throws Exception {
        InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
        List<InternalRow> rows = new ArrayList<>();
        for (Split split : builder.newScan().plan().splits()) {
            builder.newRead().createReader(split).forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        }
        return rows;
    }

    private static long filesOf(List<Split> splits) {
        return splits.stream().mapToLong(split -> split instanceof DataSplit data ? data.dataFiles().size() : 1).sum();
    }
}
