package oracle;

import java.io.PrintWriter;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.partition.PartitionTimeExtractor;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** The time that Paimon reads from each of many texts, by each of many formatters. */
final class PartitionTimes {
    private static final List<String> FORMATTERS =
            Arrays.asList(
                    null, "yyyy-MM-dd", "yyyyMMdd", "yyyyMMddHH", "yyyyMMddHHmm", "yyyyMMddHHmmss", "yyyyMMddHHmmssSSS",
                    "yyyyMM", "yyyy", "yyyy-MM-dd HH", "yyyy-MM-dd hh", "yyyy-MM-dd hh a", "yyyy-MM-dd H", "yyyyMMdd HH",
                    "yyyy-MM-dd HH:mm", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd hh:mm:ss", "yyyy-MM-dd HH:ss",
                    "yyyy-MM-dd HH:mm:ss.SSS", "yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyy-MM-dd'T'HH:mm", "yyyy-MM-dd'T'HH:mm:ss",
                    "yyyy-MM-dd[ HH[:mm[:ss]]]", "yyyyMMdd[HH]", "[yyyy-MM-dd][yyyyMMdd]", "YYYY-MM-dd", "YYYYMMdd",
                    "yyyy-mm-dd", "yyyy-MM-DD", "yyyyDDD", "yyyy-D", "uuuu-MM-dd", "uuuuMMdd", "yyMMdd", "yy-MM-dd",
                    "y-M-d", "yMMdd", "yyyy-M-d", "yyyy-M-d H:m:s", "yyyyMd", "yyyyMMd", "yyyyMMddH", "ddMMyyyy", "dd/MM/yyyy",
                    "MM/dd/yyyy", "yyyy/MM/dd", "dd-MMM-yyyy", "yyyy年MM月dd日", "'day='yyyyMMdd", "yyyy''MM''dd",
                    "yyyyMMdd-yyyy", "HH:mm");
    private static final List<String> TEXTS =
            List.of(
                    "", " ", "x", "2026", "202601", "260105", "26-01-05", "2026005", "2026365", "2026366", "2024366", "2026000",
                    "2026-5", "2026-400", "202615", "2026015", "20260105", "20260231", "20240231", "20260431", "20260132",
                    "20261301", "20260001", "20260100", "00000105", "020260105", "05012026", "202601057", "2026010510",
                    "2026010524", "2026010525", "202601051030", "202601052400", "202601052401", "202601051060",
                    "20260105103059", "20260105103060", "20260105103059123", "20260105 10", "20260105 7", "2026-01-05",
                    "2026-1-5", "2026-02-31", "2026-02-05", "2026-02-36", "2026-13-01", "2026-00-00", "2026-01-45",
                    "2026-001-05", "0000-01-05", "0001-01-01", "1969-12-31", "9999-12-31", "12026-01-05", "1900-02-29",
                    "2000-02-29", " 2026-01-05", "2026-01-05 ", "2026-01-05x", "２０２６-01-05", "2026-01-05 10", "2026-01-05 7",
                    "2026-01-05 00", "2026-01-05 12", "2026-01-05 13", "2026-01-05 24", "2026-12-31 24", "2026-01-05 25",
                    "2026-01-05 10 PM", "2026-01-05 12 AM", "2026-01-05 12 PM", "2026-01-05 00 PM", "2026-01-05 10 pm",
                    "2026-01-05 10:30", "2026-01-05 10:30:59", "2026-01-05 1:2:3", "2026-01-05 15:30:59",
                    "2026-01-05 24:00:00", "2026-01-05 25:61:61", "2026-01-05 10:30:59.", "2026-01-05 10:30:59.5",
                    "2026-01-05 10:30:59.123", "2026-01-05 10:30:59.123456", "2026-01-05 10:30:59.123456789",
                    "2026-01-05 10:30:59.1234567890", "2026-01-05T10:30", "2026-01-05T10:30:59", "05/01/2026", "13/01/2026",
                    "2026/01/05", "05-Jan-2026", "05-Sep-2026", "05-JAN-2026", "2026年01月05日", "day=20260105", "2026'01'05",
                    "20260105-2026", "20260105-2025", "10:30", "20458");

    /** First the texts; then for each formatter those that it reads, as milliseconds on the wall clock. */
    static void print(PrintWriter out) {
        out.println(new ObjectMapper().valueToTree(TEXTS).toString());
        for (String formatter : FORMATTERS) {
            ObjectNode line = Json.object().put("formatter", formatter);
            ObjectNode millis = line.putObject("millis");
            for (String text : TEXTS) {
                try {
                    var time = new PartitionTimeExtractor(null, formatter).extract(List.of("dt"), List.of(text));
                    millis.put(text, time.toInstant(ZoneOffset.UTC).toEpochMilli());
                } catch (DateTimeParseException unread) {
                    // Paimon keeps such a partition.
                }
            }
            out.println(line);
        }
    }
}
