package oracle;

import java.nio.file.Path;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;

/** Once a catalog is in use, a folder that ends in `DB.db/TABLE` stands for that table of the catalog. */
final class RestCatalog {
    private static Catalog catalog;

    static void use(String uri, String token) {
        Map<String, String> options =
                Map.of("metastore", "rest", "uri", uri, "warehouse", "wh", "token.provider", "bear", "token", token,
                        "cache-enabled", "false");
        catalog = CatalogFactory.createCatalog(CatalogContext.create(Options.fromMap(options)));
    }

    static boolean isInUse() {
        return catalog != null;
    }

    static void create(Path dir, Schema schema) throws Exception {
        catalog.createDatabase(identifier(dir, null).getDatabaseName(), true);
        catalog.createTable(identifier(dir, null), schema, false);
    }

    /** A null branch is the main one. */
    static FileStoreTable open(Path dir, String branch) {
        try {
            return (FileStoreTable) catalog.getTable(identifier(dir, branch));
        } catch (Catalog.TableNotExistException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static Identifier identifier(Path dir, String branch) {
        String database = dir.getParent().getFileName().toString().replaceFirst("\\.db$", "");
        return new Identifier(database, dir.getFileName().toString(), branch);
    }
}
