import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.*;
import java.util.function.ToLongFunction;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/**
 * Prints the offsets of Java's time zones, from the JDK's copy of the public-domain tz database:
 * {@code java scripts/TimeZones.java > src/spec/zones.bin}.
 *
 * <p>The table is deflated. Each entry is three strings with varint lengths: names with spaces between them, the
 * offsets of java.time, and those of java.util.TimeZone. Offsets are numbers of seconds: the first offset, and then
 * each change's time and offset less those of the change before last, which makes yearly rules repeat. Where the two
 * agree from 1900 on, the third string has only its first offset. A number is a zigzag varint of four times a count,
 * plus the index of its unit.
 */
public class TimeZones {
    private static final Instant FIRST = Instant.parse("1800-01-01T00:00:00Z");
    /** java.util.TimeZone knows no history before this. */
    private static final Instant FIRST_OF_TIME_ZONE = Instant.parse("1900-01-01T00:00:00Z");
    private static final long[] UNITS = {604_800, 86_400, 900, 1};
    private static final Instant END = Instant.parse("2066-01-01T00:00:00Z");

    public static void main(String[] args) throws IOException {
        Map<List<List<Long>>, List<String>> names = new LinkedHashMap<>();
        for (String id : new TreeSet<>(List.of(TimeZone.getAvailableIDs()))) {
            TimeZone zone = TimeZone.getTimeZone(id);
            ZoneRules rules = zone.toZoneId().getRules();
            ToLongFunction<Instant> byTime = time -> rules.getOffset(time).getTotalSeconds();
            ToLongFunction<Instant> byTimeZone = time -> zone.getOffset(time.toEpochMilli()) / 1000;
            List<Long> ofTime = changes(rules, FIRST, byTime);
            List<Long> ofTimeZone = changes(rules, FIRST_OF_TIME_ZONE, byTimeZone);
            ToLongFunction<Instant> spliced = time -> (time.isBefore(FIRST_OF_TIME_ZONE) ? byTimeZone : byTime).applyAsLong(time);
            if (ofTimeZone.equals(changes(rules, FIRST_OF_TIME_ZONE, spliced))) ofTimeZone = ofTimeZone.subList(0, 1);
            names.computeIfAbsent(List.of(ofTime, ofTimeZone), key -> new ArrayList<>()).add(id);
        }
        try (OutputStream out = new DeflaterOutputStream(System.out, new Deflater(9, true))) {
            for (Map.Entry<List<List<Long>>, List<String>> entry : names.entrySet()) {
                string(out, String.join(" ", entry.getValue()).getBytes());
                for (List<Long> offsets : entry.getKey()) {
                    ByteArrayOutputStream numbers = new ByteArrayOutputStream();
                    for (long number : offsets) seconds(numbers, number);
                    string(out, numbers.toByteArray());
                }
            }
        }
    }

    private static List<Long> changes(ZoneRules rules, Instant first, ToLongFunction<Instant> offsetAt) {
        long offset = offsetAt.applyAsLong(first.minusMillis(1));
        List<Long> numbers = new ArrayList<>(List.of(offset));
        long[] lastTwo = new long[4];
        for (Instant time = first; time.isBefore(END); ) {
            if (offsetAt.applyAsLong(time) != offset) {
                offset = offsetAt.applyAsLong(time);
                numbers.addAll(List.of(time.getEpochSecond() - lastTwo[0], offset - lastTwo[1]));
                lastTwo = new long[] {lastTwo[2], lastTwo[3], time.getEpochSecond(), offset};
            }
            ZoneOffsetTransition next = rules.nextTransition(time);
            time = next == null ? END : next.getInstant();
        }
        return numbers;
    }

    private static void seconds(OutputStream out, long seconds) throws IOException {
        int unit = 0;
        while (seconds % UNITS[unit] != 0) unit++;
        long number = seconds / UNITS[unit] * 4 + unit;
        varint(out, number << 1 ^ number >> 63);
    }

    private static void string(OutputStream out, byte[] bytes) throws IOException {
        varint(out, bytes.length);
        out.write(bytes);
    }

    private static void varint(OutputStream out, long value) throws IOException {
        for (; (value & ~0x7fL) != 0; value >>>= 7) out.write((int) value | 0x80);
        out.write((int) value);
    }
}
