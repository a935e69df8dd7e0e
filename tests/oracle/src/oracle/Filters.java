package oracle;

import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.predicate.CompareUtils;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;

/** Checks that skipping manifests, files, row groups and pages by their statistics loses no row. */
final class Filters {
    /** Filters every plain column at its least, middle and greatest value, and by null. */
    static ObjectNode check(FileStoreTable table) throws Exception {
        List<InternalRow> all = read(table, table.newReadBuilder());
        long files = filesOf(table.newReadBuilder());
        List<Predicate> predicates = new ArrayList<>();
        for (int column = 0; column < table.rowType().getFieldCount(); column++) {
            predicates.addAll(predicatesOn(table, column, all));
        }
        ObjectNode result = Json.object().put("filters", predicates.size());
        ArrayNode wrong = result.putArray("wrong");
        int skipping = 0;
        for (Predicate predicate : predicates) {
            ReadBuilder filtered = table.newReadBuilder().withFilter(predicate);
            long expected = all.stream().filter(predicate::test).count();
            long found = read(table, filtered).stream().filter(predicate::test).count();
            if (found != expected) {
                wrong.add(predicate + " gives " + found + " rows, not " + expected);
            }
            skipping += filesOf(filtered) < files ? 1 : 0;
        }
        return result.put("filtersThatSkipFiles", skipping);
    }

    private static List<Predicate> predicatesOn(FileStoreTable table, int column, List<InternalRow> rows) {
        DataType type = table.rowType().getTypeAt(column);
        if (type.is(DataTypeFamily.CONSTRUCTED)) {
            return List.of();
        }
        InternalRow.FieldGetter getter = InternalRow.createFieldGetter(type, column);
        List<Object> values =
                rows.stream()
                        .filter(row -> !row.isNullAt(column))
                        .map(getter::getFieldOrNull)
                        .sorted((a, b) -> CompareUtils.compareLiteral(type, a, b))
                        .toList();
        PredicateBuilder builder = new PredicateBuilder(table.rowType());
        List<Predicate> predicates = new ArrayList<>(List.of(builder.isNull(column), builder.isNotNull(column)));
        if (!values.isEmpty()) {
            Object middle = values.get(values.size() / 2);
            predicates.add(builder.lessOrEqual(column, values.get(0)));
            predicates.add(builder.equal(column, middle));
            predicates.add(builder.greaterThan(column, middle));
            predicates.add(builder.greaterOrEqual(column, values.get(values.size() - 1)));
        }
        return predicates;
    }

    private static List<InternalRow> read(FileStoreTable table, ReadBuilder builder) throws Exception {
        InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
        List<InternalRow> rows = new ArrayList<>();
        for (Split split : builder.newScan().plan().splits()) {
            builder.newRead().createReader(split).forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        }
        return rows;
    }

    private static long filesOf(ReadBuilder builder) {
        return builder.newScan().plan().splits().stream().mapToLong(s -> ((DataSplit) s).dataFiles().size()).sum();
    }
}
