package oracle;

import java.time.LocalDateTime;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.table.FileStoreTable;

/** Java's own expiry, automatic tags and removal of orphans. */
final class Maintenance {
    private Maintenance() {}

    static void expire(FileStoreTable table) {
        CoreOptions options = table.coreOptions();
        table.newExpireSnapshots().config(options.expireConfig()).expire();
        if (options.changelogLifecycleDecoupled()) {
            table.newExpireChangelog().config(options.expireConfig()).expire();
        }
    }

    /** One check, as a committer makes once its interval has passed. */
    static void expirePartitions(FileStoreTable table) {
        FileStoreTable due = Tables.with(table, "partition.expiration-check-interval", "0 s");
        due.store().newPartitionExpire("oracle", due).expire(Long.MAX_VALUE);
    }

    /** Makes the automatic tags, and removes those that are too many or too old. */
    static void keepTags(FileStoreTable table) {
        table.newTagAutoManager().run();
    }

    static void expireConsumers(FileStoreTable table) {
        table.consumerManager().expire(LocalDateTime.now().minus(table.coreOptions().consumerExpireTime()));
    }

    static void removeOrphans(FileStoreTable table) throws Exception {
        new LocalOrphanFilesClean(table, System.currentTimeMillis() + 1).clean();
    }
}
