package oracle;

import org.apache.paimon.CoreOptions;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.table.FileStoreTable;

/** Java's own expiry and removal of orphans. */
final class Maintenance {
    private Maintenance() {}

    static void expire(FileStoreTable table) {
        CoreOptions options = table.coreOptions();
        table.newExpireSnapshots().config(options.expireConfig()).expire();
        if (options.changelogLifecycleDecoupled()) {
            table.newExpireChangelog().config(options.expireConfig()).expire();
        }
    }

    static void removeOrphans(FileStoreTable table) throws Exception {
        new LocalOrphanFilesClean(table, System.currentTimeMillis() + 1).clean();
    }
}
