package oracle;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.mergetree.compact.aggregate.FieldHllSketchAgg;
import org.apache.paimon.mergetree.compact.aggregate.FieldRoaringBitmap32Agg;
import org.apache.paimon.mergetree.compact.aggregate.FieldRoaringBitmap64Agg;
import org.apache.paimon.mergetree.compact.aggregate.FieldThetaSketchAgg;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.shade.org.apache.datasketches.common.Family;
import org.apache.paimon.shade.org.apache.datasketches.hll.HllSketch;
import org.apache.paimon.shade.org.apache.datasketches.hll.TgtHllType;
import org.apache.paimon.shade.org.apache.datasketches.hll.Union;
import org.apache.paimon.shade.org.apache.datasketches.memory.Memory;
import org.apache.paimon.shade.org.apache.datasketches.memory.WritableMemory;
import org.apache.paimon.shade.org.apache.datasketches.theta.Sketch;
import org.apache.paimon.shade.org.apache.datasketches.theta.UpdateSketch;
import org.apache.paimon.shade.org.apache.datasketches.theta.UpdateSketchBuilder;
import org.apache.paimon.shade.org.roaringbitmap.RoaringBitmap;
import org.apache.paimon.shade.org.roaringbitmap.longlong.Roaring64Bitmap;
import org.apache.paimon.types.VarBinaryType;

/** What Paimon's bitmap and sketch aggregate functions make of given bytes, and what Java reads from a result. */
final class SketchCases {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    /**
     * Prints one line a case: its inputs, their pairwise fold as "expected", and what Java "reads" from that. A case
     * marked "layoutDiffers" has a result whose bytes depend on more than its contents.
     */
    static void print(PrintWriter out) {
        printBitmaps(out);
        printTrees(out);
        printHll(out);
        printTheta(out);
        out.flush();
    }

    /** For each line {"function", "bytes"}, prints the cardinality and a digest of the members, or the estimate. */
    static void describe(Path cases, PrintWriter out) {
        try {
            for (String line : Files.readAllLines(cases)) {
                if (!line.isBlank()) {
                    JsonNode value = MAPPER.readTree(line);
                    out.println(read(value.get("function").asText(), value.get("bytes").binaryValue()));
                }
            }
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void printBitmaps(PrintWriter out) {
        byte[] empty = rbm32();
        emit(out, "rbm32", "empty", empty, empty);
        emit(out, "rbm32", "arrays", rbm32(1, 5, 70000, -1), empty, rbm32(5, 9, Integer.MIN_VALUE), rbm32(200000));
        emit(out, "rbm32", "arrays become a run", rbm32(steps(0, 2, 50)), rbm32(steps(1, 2, 50)));
        emit(out, "rbm32", "runs become an array", rbm32(steps(0, 1, 9)), rbm32(steps(20, 3, 40)));
        emit(out, "rbm32", "full containers", rbm32(steps(65000, 1, 99000)), rbm32(steps(160000, 1, 200000)));
        emit(out, "rbm32", "two flag bytes", rbm32(steps(3, 65536, 11)), rbm32(steps(9 << 16, 1, 30)));
        emit(out, "rbm32", "arrays become a bitmap", rbm32(steps(0, 6, 2049)), rbm32(steps(3, 6, 2048)),
                rbm32(1, 65535), rbm32(steps(20003, 1, 99)));
        emit(out, "rbm64", "bitmap becomes runs", rbm64(steps(-65536, 2, 4200)), rbm64(steps(-65530, 1, 8380)),
                rbm64(-1));
    }

    private static void printTrees(PrintWriter out) {
        byte[] empty = rbm64();
        emit(out, "rbm64", "empty", empty, empty);
        emit(out, "rbm64", "one leaf", rbm64(7), empty, rbm64(steps(8, 1, 20)));
        emit(out, "rbm64", "negative", empty, rbm64(-1, 0, Long.MIN_VALUE, Long.MAX_VALUE, -70000, 1L << 32));
        int shift = 16;
        for (int children : new int[] {2, 4, 5, 8, 9, 16, 17, 48, 49, 256}) {
            long step = 255L / (children - 1) << shift;
            emit(out, "rbm64", children + " children", rbm64(steps(1, step, children / 2)),
                    rbm64(steps(1 + step * (children / 2), step, children - children / 2)));
            shift = shift == 56 ? 16 : shift + 8;
        }
        Random random = new Random(1);
        long[] scattered = random.longs(60).map(value -> value & 0x8300_0f00_0101_0003L).toArray();
        Roaring64Bitmap shrunk = Roaring64Bitmap.bitmapOf(scattered);
        Arrays.stream(scattered, 0, 40).forEach(shrunk::removeLong);
        byte[] more = rbm64(Arrays.copyOfRange(scattered, 30, 50));
        out.println(fold("rbm64", "after removals", bytes(shrunk), more, rbm64(5)).put("layoutDiffers", true));
    }

    private static void printHll(PrintWriter out) {
        String hll = "hll_sketch";
        emit(out, hll, "empty", hll4(12, 0, 0), hll4(10, 0, 0));
        emit(out, hll, "lists", hll4(12, 0, 3), hll4(12, 0, 0), hll4(12, 2, 4));
        emit(out, hll, "lists become a set", hll4(12, 0, 5), hll4(12, 4, 6));
        emit(out, hll, "lists become dense", hll4(7, 0, 6), hll4(7, 10, 6));
        emit(out, hll, "set into empty", hll4(12, 0, 60), hll4(12, 0, 0), hll4(11, 0, 0));
        emit(out, hll, "sets become dense", hll4(12, 0, 300), hll4(12, 250, 200), hll4(12, 900, 5));
        emit(out, hll, "updatable", hll(9, TgtHllType.HLL_6, 0, 30).toUpdatableByteArray(),
                hll(9, TgtHllType.HLL_8, 50, 40).toUpdatableByteArray(),
                hll(9, TgtHllType.HLL_4, 99, 3).toUpdatableByteArray());
        emit(out, hll, "smaller input", hll4(10, 0, 3000), hll4(8, 5000, 20));
        emit(out, hll, "larger input", hll4(6, 0, 3000), hll4(12, 5000, 20));
        emit(out, hll, "out of order, then coupons", hll4(7, 0, 900), hll4(8, 500, 900), hll4(7, 9000, 7),
                hll4(6, 9100, 7), hll4(8, 9200, 24));
        for (TgtHllType type : TgtHllType.values()) {
            byte[] dense = hll(7, type, 0, 5000).toUpdatableByteArray();
            emit(out, hll, type + " and coupons", dense, hll4(12, 6000, 90));
            emit(out, hll, "coupons and " + type, hll4(12, 6000, 90), dense);
            emit(out, hll, type + " and dense", dense, hll4(5, 4000, 9000), dense);
        }
        Union high = highRegisters(new Random(2), 7, 28);
        emit(out, hll, "exceptions", high.getResult().toCompactByteArray(), hll4(7, 0, 5));
        emit(out, hll, "updatable exceptions", hll4(7, 0, 900), high.getResult().toUpdatableByteArray());
        byte[] stale = staleUnion(7, high.getResult(), hll(7, TgtHllType.HLL_4, 0, 99));
        emit(out, hll, "stale sums in the accumulator", stale, hll4(12, 500, 50));
        emit(out, hll, "stale sums in the input", hll4(12, 500, 50), stale);
    }

    private static void printTheta(PrintWriter out) {
        String theta = "theta_sketch";
        byte[] empty = theta(0, 0).compact().toByteArray();
        byte[] single = theta(0, 1).compact().toByteArray();
        UpdateSketchBuilder small = UpdateSketch.builder().setNominalEntries(32);
        emit(out, theta, "empty", empty, new byte[0], theta(0, 0).toByteArray());
        emit(out, theta, "single item", single, empty, single);
        emit(out, theta, "exact", single, theta(1, 1).compact().toByteArray(), theta(0, 20).compact().toByteArray());
        emit(out, theta, "unordered", theta(0, 20).compact(false, null).toByteArray(), theta(10, 20).toByteArray());
        emit(out, theta, "estimating", theta(small, 0, 900).compact().toByteArray(), single,
                theta(small, 500, 2000).toByteArray());
        emit(out, theta, "compressed", theta(0, 19).compact().toByteArrayCompressed(),
                theta(small, 0, 900).compact().toByteArrayCompressed());
        emit(out, theta, "sampled away", theta(UpdateSketch.builder().setP(1e-6f), 0, 3).compact().toByteArray(),
                single);
        UpdateSketchBuilder alpha = UpdateSketch.builder().setFamily(Family.ALPHA).setNominalEntries(512);
        emit(out, theta, "alpha", theta(alpha, 0, 700).toByteArray(), theta(small, 0, 99).compact().toByteArray());
        emit(out, theta, "one too many", theta(0, 2100).compact().toByteArrayCompressed(),
                theta(2090, 2007).compact().toByteArrayCompressed());
    }

    private static void emit(PrintWriter out, String function, String name, byte[]... inputs) {
        out.println(fold(function, name, inputs));
    }

    static ObjectNode fold(String function, String name, byte[]... inputs) {
        VarBinaryType type = new VarBinaryType(VarBinaryType.MAX_LENGTH);
        FieldAggregator aggregator = switch (function) {
            case "rbm32" -> new FieldRoaringBitmap32Agg(function, type);
            case "rbm64" -> new FieldRoaringBitmap64Agg(function, type);
            case "hll_sketch" -> new FieldHllSketchAgg(function, type);
            case "theta_sketch" -> new FieldThetaSketchAgg(function, type);
            default -> throw new IllegalArgumentException("unknown function " + function);
        };
        ObjectNode line = MAPPER.createObjectNode().put("function", function).put("name", name);
        ArrayNode encoded = line.putArray("inputs");
        byte[] result = null;
        for (byte[] input : inputs) {
            encoded.add(Base64.getEncoder().encodeToString(input));
            result = (byte[]) aggregator.agg(result, input);
        }
        return line.put("expected", Base64.getEncoder().encodeToString(result)).set("reads", read(function, result));
    }

    private static ObjectNode read(String function, byte[] bytes) {
        ObjectNode line = MAPPER.createObjectNode();
        try {
            return switch (function) {
                case "rbm32" -> digest(members32(bytes));
                case "rbm64" -> digest(members64(bytes));
                case "hll_sketch" -> line.put("estimate", HllSketch.heapify(bytes).getEstimate());
                case "theta_sketch" -> line.put("estimate", Sketch.heapify(Memory.wrap(bytes)).getEstimate());
                default -> throw new IllegalArgumentException("unknown function " + function);
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The digest is the CRC-32 of the members in Java's order, as big-endian longs. */
    private static ObjectNode digest(long[] members) {
        ByteBuffer buffer = ByteBuffer.allocate(8 * members.length);
        buffer.asLongBuffer().put(members);
        CRC32 crc = new CRC32();
        crc.update(buffer);
        return MAPPER.createObjectNode().put("cardinality", members.length).put("digest", crc.getValue());
    }

    private static long[] members32(byte[] bytes) throws IOException {
        RoaringBitmap bitmap = new RoaringBitmap();
        bitmap.deserialize(ByteBuffer.wrap(bytes));
        int[] members = bitmap.toArray();
        require(Arrays.stream(members).allMatch(bitmap::contains), "a member is not found");
        return Arrays.stream(members).mapToLong(Integer::toUnsignedLong).toArray();
    }

    /** Iteration ignores the keys of inner nodes, so this also looks members up and grows the tree. */
    private static long[] members64(byte[] bytes) throws IOException {
        Roaring64Bitmap bitmap = bitmap64(bytes);
        long[] members = bitmap.toArray();
        require(Arrays.stream(members).allMatch(bitmap::contains), "a member is not found");
        Roaring64Bitmap more = new Roaring64Bitmap();
        for (int i = 0; i < members.length; i += 1 + members.length / 500) {
            more.addLong(members[i] ^ 1L << i * 11 % 64);
        }
        Roaring64Bitmap expected = Roaring64Bitmap.bitmapOf(members);
        expected.or(more);
        bitmap.or(more);
        require(Arrays.equals(bitmap64(bytes(bitmap)).toArray(), expected.toArray()), "a further union differs");
        return members;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }

    static long[] steps(long first, long step, int count) {
        return LongStream.range(0, count).map(i -> first + i * step).toArray();
    }

    static byte[] rbm32(long... members) {
        RoaringBitmap bitmap = RoaringBitmap.bitmapOf(Arrays.stream(members).mapToInt(m -> (int) m).toArray());
        bitmap.runOptimize();
        ByteBuffer buffer = ByteBuffer.allocate(bitmap.serializedSizeInBytes());
        bitmap.serialize(buffer);
        return buffer.array();
    }

    static byte[] rbm64(long... members) {
        Roaring64Bitmap bitmap = Roaring64Bitmap.bitmapOf(members);
        bitmap.runOptimize();
        return bytes(bitmap);
    }

    private static Roaring64Bitmap bitmap64(byte[] bytes) throws IOException {
        Roaring64Bitmap bitmap = new Roaring64Bitmap();
        bitmap.deserialize(new DataInputStream(new ByteArrayInputStream(bytes)));
        return bitmap;
    }

    static byte[] bytes(Roaring64Bitmap bitmap) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            bitmap.serialize(new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static HllSketch hll(int lgK, TgtHllType type, long first, int count) {
        HllSketch sketch = new HllSketch(lgK, type);
        LongStream.range(first, first + count).forEach(sketch::update);
        return sketch;
    }

    private static byte[] hll4(int lgK, long first, int count) {
        return hll(lgK, TgtHllType.HLL_4, first, count).toCompactByteArray();
    }

    /** Real values take billions of updates to reach high registers, so this feeds lists of one made-up coupon. */
    static Union highRegisters(Random random, int lgK, int count) {
        Union union = new Union(lgK);
        for (int i = 0; i < count; i++) {
            ByteBuffer list = ByteBuffer.wrap(hll4(lgK, 0, 1)).order(ByteOrder.LITTLE_ENDIAN);
            list.putInt(8, 1 + random.nextInt(63) << 26 | random.nextInt(1 << 26));
            union.update(HllSketch.heapify(list.array()));
        }
        return union;
    }

    /** The memory of a union that has not yet been asked for its result. */
    static byte[] staleUnion(int lgK, HllSketch... sketches) {
        byte[] memory = new byte[Union.getMaxSerializationBytes(lgK)];
        Union union = new Union(lgK, WritableMemory.writableWrap(memory));
        Arrays.stream(sketches).forEach(union::update);
        return memory;
    }

    private static UpdateSketch theta(long first, int count) {
        return theta(UpdateSketch.builder(), first, count);
    }

    static UpdateSketch theta(UpdateSketchBuilder builder, long first, int count) {
        UpdateSketch sketch = builder.build();
        LongStream.range(first, first + count).forEach(sketch::update);
        return sketch;
    }
}
