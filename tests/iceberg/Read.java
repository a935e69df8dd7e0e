import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.JsonUtil;

/** Answers each line of stdin, {"folder", "ref", "filter"}, with what Iceberg's own library reads there. */
public final class Read {
    public static void main(String[] words) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            ObjectNode answer = JsonUtil.mapper().createObjectNode();
            try {
                read(JsonUtil.mapper().readTree(line), answer);
            } catch (Exception e) {
                answer.put("error", e + ", caused by " + e.getCause());
            }
            System.out.println(answer);
        }
        System.exit(0);
    }

    private static void read(JsonNode request, ObjectNode answer) throws Exception {
        Table table = new HadoopTables(new Configuration()).load(request.get("folder").asText());
        answer.put("uuid", table.uuid().toString());
        ArrayNode snapshots = answer.putArray("snapshots");
        table.snapshots().forEach(snapshot -> snapshots.add(snapshot.snapshotId()));
        IcebergGenerics.ScanBuilder scan = IcebergGenerics.read(table);
        if (request.has("ref")) {
            scan.useSnapshot(table.snapshot(request.get("ref").asText()).snapshotId());
        }
        if (request.has("filter")) {
            scan.where(ExpressionParser.fromJson(request.get("filter").toString(), table.schema()));
        }
        ArrayNode rows = answer.putArray("rows");
        try (CloseableIterable<Record> records = scan.build()) {
            for (Record record : records) {
                rows.add(SingleValueParser.toJson(record.struct(), new InternalRecordWrapper(record.struct()).wrap(record)));
            }
        }
    }
}
