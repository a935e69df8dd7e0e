import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;

/** Java Paimon as a writer that races lithify. peers.js describes its commands. */
public final class Racer {
    private static final Deque<Long> DELAYS = new ArrayDeque<>();

    public static void main(String[] args) throws Exception {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        FileStoreTable table = null;
        for (String line; (line = commands.readLine()) != null; ) {
            String[] words = line.split("\t");
            switch (words[0]) {
                case "open" -> {
                    table = open(words[1]);
                    DELAYS.clear();
                    Arrays.stream(words).skip(2).map(Long::parseLong).forEach(DELAYS::add);
                }
                case "commit" -> commit(table, Integer.parseInt(words[1]));
                default -> read(table);
            }
            System.out.println("end");
        }
        System.exit(0);
    }

    private static void commit(FileStoreTable table, int id) throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (BatchTableWrite write = builder.newWrite();
                BatchTableCommit commit = builder.newCommit()) {
            write.write(GenericRow.of(id));
            commit.commit(write.prepareCommit());
            System.out.println(id);
        }
    }

    private static void read(FileStoreTable table) throws Exception {
        ReadBuilder builder = table.newReadBuilder();
        builder.newRead()
                .createReader(builder.newScan().plan())
                .forEachRemaining(row -> System.out.println(row.getInt(0)));
    }

    private static FileStoreTable open(String location) throws Exception {
        Path path = new Path(location);
        if (location.startsWith("hdfs://")) {
            return FileStoreTableFactory.create(FileIO.get(path, CatalogContext.create(new Options())), path);
        }
        if (!location.startsWith("s3://")) {
            return FileStoreTableFactory.create(new DelayingFileIO(), path);
        }
        Options options = new Options();
        options.set("s3.endpoint", System.getenv("AWS_ENDPOINT_URL"));
        options.set("s3.endpoint.region", System.getenv("AWS_REGION"));
        options.set("s3.access-key", System.getenv("AWS_ACCESS_KEY_ID"));
        options.set("s3.secret-key", System.getenv("AWS_SECRET_ACCESS_KEY"));
        options.set("s3.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
        options.set("s3.path.style.access", "true");
        return FileStoreTableFactory.create(FileIO.get(path, CatalogContext.create(options)), path);
    }

    /** Paimon's own rename runs unchanged. It asks for the target's path between its check and its move. */
    private static final class DelayingFileIO extends LocalFileIO {
        @Override
        public File toFile(Path path) {
            File file = super.toFile(path);
            if (!path.getName().startsWith("snapshot-")) {
                return file;
            }
            return new File(file.getPath()) {
                @Override
                public java.nio.file.Path toPath() {
                    if (!DELAYS.isEmpty()) {
                        LockSupport.parkNanos(DELAYS.remove() * 1_000_000);
                    }
                    return super.toPath();
                }
            };
        }
    }
}
