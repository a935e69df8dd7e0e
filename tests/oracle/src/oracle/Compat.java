package oracle;

import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.crosspartition.GlobalIndexAssigner;
import org.apache.paimon.crosspartition.IndexBootstrap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableWrite;
import org.apache.paimon.table.source.EndOfScanException;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/** The calls most likely to change with Paimon's version. */
final class Compat {
    static SchemaChange addColumn(String[] path, DataType type, SchemaChange.Move position) {
        return SchemaChange.addColumn(path, type, null, position);
    }

    static SchemaChange dropColumn(String[] path) {
        return SchemaChange.dropColumn(path);
    }

    static SchemaChange renameColumn(String[] path, String name) {
        return SchemaChange.renameColumn(path, name);
    }

    static SchemaChange retypeColumn(String[] path, DataType type) {
        return SchemaChange.updateColumnType(path, type, true);
    }

    /** Only this type has had the method in every release. */
    static void spillInto(TableWrite write, IOManager spill) {
        write.withIOManager(spill);
    }

    static HashBucketAssigner dynamicBuckets(FileStoreTable table) throws ReflectiveOperationException {
        Object[] arguments = {
            table.snapshotManager(),
            "oracle",
            table.store().newIndexFileHandler(),
            1,
            1,
            0,
            table.coreOptions().dynamicBucketTargetRowNum(),
            Integer.valueOf(table.options().getOrDefault("dynamic-bucket.max-buckets", "-1"))
        };
        // Paimon 1.0 lacks the last argument.
        Constructor<?> constructor = HashBucketAssigner.class.getConstructors()[0];
        return (HashBucketAssigner) constructor.newInstance(Arrays.copyOf(arguments, constructor.getParameterCount()));
    }

    static void writeCrossPartition(
            FileStoreTable table, Iterable<InternalRow> rows, BatchTableWrite write, IOManager spill)
            throws Exception {
        ExecutorService background = Executors.newSingleThreadExecutor();
        try (GlobalIndexAssigner assigner = new GlobalIndexAssigner(table)) {
            assigner.open(0, background, spill, 1, 0, (row, bucket) -> {
                try {
                    write.write(row, bucket);
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
            try (var storedKeys = new RecordReaderIterator<>(new IndexBootstrap(table).bootstrap(1, 0))) {
                while (storedKeys.hasNext()) {
                    assigner.bootstrapKey(storedKeys.next());
                }
            }
            assigner.endBoostrap(false);
            for (InternalRow row : rows) {
                assigner.processInput(row);
            }
        } finally {
            background.shutdown();
        }
    }

    static List<CommitMessage> compactUnaware(FileStoreTable table) throws Exception {
        List<AppendCompactTask> tasks;
        try {
            tasks = new AppendCompactCoordinator(table, false).run();
        } catch (EndOfScanException nothingStored) {
            return List.of();
        }
        BaseAppendFileStoreWrite write = (BaseAppendFileStoreWrite) table.store().newWrite("oracle");
        try {
            if (table.coreOptions().rowTrackingEnabled()) {
                RowType tracked = SpecialFields.rowTypeWithRowTracking(table.rowType());
                write.withWriteType(tracked);
            }
            List<CommitMessage> messages = new ArrayList<>();
            for (AppendCompactTask task : tasks) {
                messages.add(task.doCompact(table, write));
            }
            return messages;
        } finally {
            write.close();
        }
    }

    static List<CommitMessage> placePostponedRows(FileStoreTable table) throws Exception {
        return PostponedRows.place(table);
    }

    static List<CommitMessage> markDeleted(FileStoreTable table, JsonNode step) {
        return AppendDeletes.mark(table, step);
    }

    static List<CommitMessage> dropDeletionVectors(FileStoreTable table) {
        return AppendDeletes.dropAll(table);
    }

    static JsonNode describe(FileStoreTable table, List<CommitMessage> messages) {
        return MessageDump.of(table, messages);
    }
}
