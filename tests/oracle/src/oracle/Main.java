package oracle;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;

/** Maps a command line to one job. Exit status: 0 done, 1 Paimon or the input failed, 2 usage. */
public final class Main {
    private static final String USAGE =
            """
            usage: oracle version
                   oracle build SCENARIO.json TABLE_DIR
                   oracle play TABLE_DIR STEP.json
                   oracle read TABLE_DIR [--snapshot N | --tag NAME] [--branch NAME] [--system NAME]
                   oracle read-many TABLE_DIR...
                   oracle write TABLE_DIR ROWS.jsonl
                   oracle compact TABLE_DIR
                   oracle files TABLE_DIR
                   oracle changelog TABLE_DIR FROM TO
                   oracle commit TABLE_DIR MESSAGE_FILE
                   oracle messages TABLE_DIR MESSAGE_FILE
                   oracle expire TABLE_DIR --retain N
                   oracle bench TABLE_DIR --runs N [--keep DIR]
                   oracle time-scans TABLE_DIR TABLE_DIR --runs N
                   oracle time-listings TABLE_DIR --runs N
                   oracle multiply TABLE_DIR --times N
                   oracle fixture FIXTURE_DIR...
                   oracle vectors CASES.jsonl
                   oracle filters TABLE_DIR
                   oracle matches TABLE_DIR
                   oracle stream TABLE_DIR NEXT_SNAPSHOT
                   oracle rows-decoded TABLE_DIR COLUMN TEXT
                   oracle pages PARQUET_FILE
                   oracle cluster-picks TABLE_DIR full|minor
                   oracle blob-packs BLOBREF_FILE
                   oracle sketch-cases
                   oracle sketches VALUES.jsonl
                   oracle partition-times
                   oracle use-catalog URL TOKEN
                   oracle clock
                   oracle serve""";

    public static void main(String[] argv) {
        silenceLoggerBanner();
        PrintWriter out =
                new PrintWriter(
                        new BufferedWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8)));
        int status;
        try {
            if (argv.length == 0) {
                throw new Args.UsageException("no command given");
            }
            status = run(argv[0], Arrays.asList(argv).subList(1, argv.length), out) ? 0 : 1;
        } catch (Args.UsageException e) {
            System.err.println("oracle: " + e.getMessage() + "\n" + USAGE);
            status = 2;
        } catch (Throwable e) {
            System.err.println("oracle: " + Failures.describe(e));
            if (System.getenv("ORACLE_TRACE") != null) {
                e.printStackTrace();
            }
            status = 1;
        }
        out.flush();
        System.exit(status); // Paimon's thread pools would keep the JVM alive.
    }

    private static boolean run(String command, List<String> words, PrintWriter out) throws Exception {
        switch (command) {
            case "version" -> {
                Args.parse(words, 0);
                out.println(
                        Json.object()
                                .put("paimon", Tables.paimonVersion())
                                .put("java", System.getProperty("java.version")));
            }
            case "build" -> {
                Args args = Args.parse(words, 2);
                Scenario.build(Json.read(args.path(0)), args.path(1));
            }
            case "play" -> {
                Args args = Args.parse(words, 2);
                Scenario.play(Json.read(args.path(1)), args.path(0));
            }
            case "read" -> {
                Args args = Args.parse(words, 1, "snapshot", "tag", "branch", "system");
                Reads.View view =
                        new Reads.View(
                                args.option("snapshot"),
                                args.option("tag"),
                                args.option("branch"),
                                args.option("system"));
                Reads.rows(view.of(Tables.open(args.path(0))), out::println);
            }
            case "read-many" -> {
                return readMany(words, out);
            }
            case "write" -> {
                Args args = Args.parse(words, 2);
                FileStoreTable table = Tables.open(args.path(0));
                Commits.commit(table, Writes.prepare(table, Json.readLines(args.path(1)), false));
                out.println(Facts.latestSnapshot(table));
            }
            case "compact" -> {
                FileStoreTable table = Tables.open(Args.parse(words, 1).path(0));
                Compactions.run(table, true);
                out.println(Facts.latestSnapshot(table));
            }
            case "files" -> Facts.liveFiles(Tables.open(Args.parse(words, 1).path(0))).forEach(out::println);
            case "changelog" -> {
                Args args = Args.parse(words, 3);
                Reads.changelog(Tables.open(args.path(0)), args.number(1), args.number(2), out::println);
            }
            case "commit" -> {
                Args args = Args.parse(words, 2);
                FileStoreTable table = Tables.open(args.path(0));
                Commits.commit(table, MessageFiles.load(args.path(1)));
                out.println(Facts.latestSnapshot(table));
            }
            case "messages" -> {
                Args args = Args.parse(words, 2);
                FileStoreTable table = Tables.open(args.path(0));
                out.println(Compat.describe(table, MessageFiles.load(args.path(1))).toPrettyString());
            }
            case "expire" -> {
                Args args = Args.parse(words, 1, "retain");
                int expired = Commits.expire(Tables.open(args.path(0)), args.positive("retain"));
                out.println(Json.object().put("expired", expired));
            }
            case "bench" -> {
                Args args = Args.parse(words, 1, "runs", "keep");
                out.println(Bench.run(args.path(0), args.positive("runs"), args.option("keep")));
            }
            case "time-scans" -> {
                Args args = Args.parse(words, 2, "runs");
                out.println(Timings.scans(List.of(args.path(0), args.path(1)), args.positive("runs")));
            }
            case "time-listings" -> {
                Args args = Args.parse(words, 1, "runs");
                out.println(Timings.listings(args.path(0), args.positive("runs")));
            }
            case "multiply" -> {
                Args args = Args.parse(words, 1, "times");
                Timings.multiply(Tables.open(args.path(0)), args.positive("times"));
            }
            case "fixture" -> {
                return Fixtures.recordAll(words, out);
            }
            case "vectors" -> {
                for (var input : Json.readLines(Args.parse(words, 1).path(0))) {
                    out.println(Vectors.compute(input));
                }
            }
            case "filters" -> out.println(Filters.check(Tables.open(Args.parse(words, 1).path(0))));
            case "matches" -> Filters.printMatches(Tables.open(Args.parse(words, 1).path(0)), out::println);
            case "stream" -> {
                Args args = Args.parse(words, 2);
                Reads.stream(Tables.open(args.path(0)), args.number(1), out::println);
            }
            case "rows-decoded" -> {
                Args args = Args.parse(words, 3);
                out.println(Pruning.rowsDecoded(Tables.open(args.path(0)), words.get(1), words.get(2)));
            }
            case "pages" -> out.println(Pruning.pages(Args.parse(words, 1).path(0)));
            case "cluster-picks" -> {
                FileStoreTable table = Tables.open(Args.parse(words, 2).path(0));
                Clusterings.printPicks(table, words.get(1).equals("full"), out::println);
            }
            case "blob-packs" -> NewerValues.packsIn(Args.parse(words, 1).path(0)).forEach(out::println);
            case "sketch-cases" -> SketchCases.print(out);
            case "sketches" -> SketchCases.describe(Args.parse(words, 1).path(0), out);
            case "partition-times" -> PartitionTimes.print(out);
            case "use-catalog" -> {
                Args.parse(words, 2);
                RestCatalog.use(words.get(0), words.get(1));
            }
            case "clock" -> out.println(System.currentTimeMillis());
            case "serve" -> serve(out);
            default -> throw new Args.UsageException("unknown command " + command);
        }
        return true;
    }

    /** Runs each line of stdin, a JSON array of words, and answers on one line. It saves starting a JVM each time. */
    private static void serve(PrintWriter out) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            List<String> words = Json.strings(new ObjectMapper().readTree(line));
            StringWriter printed = new StringWriter();
            ObjectNode answer = Json.object();
            try {
                if (!run(words.get(0), words.subList(1, words.size()), new PrintWriter(printed))) {
                    answer.put("error", printed.toString());
                }
            } catch (Throwable e) {
                answer.put("error", Failures.describe(e));
            }
            out.println(answer.put("output", printed.toString()));
            out.flush();
        }
    }

    private static boolean readMany(List<String> dirs, PrintWriter out) {
        boolean allRead = true;
        for (String dir : dirs) {
            ObjectNode result = Json.object().put("table", dir);
            try {
                Reads.rows(Tables.open(Path.of(dir)), result.putArray("rows")::add);
            } catch (Exception | LinkageError e) {
                result.remove("rows");
                result.put("error", Failures.describe(e));
                allRead = false;
            }
            out.println(result);
            out.flush();
        }
        return allRead;
    }

    /** SLF4J complains on stderr, once, when it has no back end. */
    private static void silenceLoggerBanner() {
        PrintStream err = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        try {
            org.slf4j.LoggerFactory.getILoggerFactory();
        } finally {
            System.setErr(err);
        }
    }
}
