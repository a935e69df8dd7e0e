import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.*;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/**
 * Prints the offsets of java.util.TimeZone, which ORC's writer goes by, from the JDK's copy of the public-domain tz
 * database: {@code java scripts/TimeZones.java > src/datafile/orc/zones.bin}.
 *
 * <p>The table is deflated. Each entry is two strings with varint lengths: names with spaces between them, then
 * zigzag varints in seconds. Those are the first offset, and then each change's time and offset less those of the
 * change before last, which makes yearly rules repeat.
 */
public class TimeZones {
    private static final Instant FIRST = Instant.parse("1900-01-01T00:00:00Z");
    private static final Instant END = Instant.parse("2066-01-01T00:00:00Z");

    public static void main(String[] args) throws IOException {
        Map<List<Long>, List<String>> names = new LinkedHashMap<>();
        for (String id : new TreeSet<>(List.of(TimeZone.getAvailableIDs()))) {
            names.computeIfAbsent(changes(TimeZone.getTimeZone(id)), key -> new ArrayList<>()).add(id);
        }
        try (OutputStream out = new DeflaterOutputStream(System.out, new Deflater(9, true))) {
            for (Map.Entry<List<Long>, List<String>> entry : names.entrySet()) {
                ByteArrayOutputStream numbers = new ByteArrayOutputStream();
                for (long number : entry.getKey()) varint(numbers, number << 1 ^ number >> 63);
                for (byte[] part : List.of(String.join(" ", entry.getValue()).getBytes(), numbers.toByteArray())) {
                    varint(out, part.length);
                    out.write(part);
                }
            }
        }
    }

    private static List<Long> changes(TimeZone zone) {
        ZoneRules rules = zone.toZoneId().getRules();
        long offset = zone.getOffset(FIRST.toEpochMilli() - 1) / 1000;
        List<Long> numbers = new ArrayList<>(List.of(offset));
        long[] lastTwo = new long[4];
        for (Instant time = FIRST; time.isBefore(END); ) {
            if (zone.getOffset(time.toEpochMilli()) / 1000 != offset) {
                offset = zone.getOffset(time.toEpochMilli()) / 1000;
                numbers.addAll(List.of(time.getEpochSecond() - lastTwo[0], offset - lastTwo[1]));
                lastTwo = new long[] {lastTwo[2], lastTwo[3], time.getEpochSecond(), offset};
            }
            ZoneOffsetTransition next = rules.nextTransition(time);
            time = next == null ? END : next.getInstant();
        }
        return numbers;
    }

    private static void varint(OutputStream out, long value) throws IOException {
        for (; (value & ~0x7fL) != 0; value >>>= 7) out.write((int) value | 0x80);
        out.write((int) value);
    }
}
