package oracle;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.paimon.data.BinaryVector;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.BlobDescriptor;
import org.apache.paimon.data.BlobPlaceholder;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.util.RawValue;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.VectorType;
import org.apache.paimon.utils.UriReader;

/** VARIANT, VECTOR and BLOB in row JSON. They are kept apart because earlier releases lack their classes. */
final class NewerValues {
    /** Row JSON would not tell a variant's own null from a column's. */
    static final String VARIANT_NULL = "variant null";
    /** In an update of a blob column, the row keeps the blob that it had. */
    private static final String KEPT_BLOB = "as before";

    static DataType vectorType(DataType element, int length) {
        return new VectorType(length, element);
    }

    static DataType elementOf(DataType vector) {
        return ((VectorType) vector).getElementType();
    }

    static int lengthOf(DataType vector) {
        return ((VectorType) vector).getLength();
    }

    static JsonNode encode(Object value, DataType type) {
        return switch (type.getTypeRoot()) {
            case VARIANT -> {
                String json = ((Variant) value).toJson();
                yield json.equals("null") ? Json.NODES.textNode(VARIANT_NULL) : Json.NODES.rawValueNode(new RawValue(json));
            }
            case VECTOR -> RowEncoder.value(value, new ArrayType(elementOf(type)));
            default -> Json.NODES.textNode(Base64.getEncoder().encodeToString(((Blob) value).toData()));
        };
    }

    /** A blob is its bytes, or {"uri", "offset", "length"} for a reference to a local file. */
    static Object decode(JsonNode json, DataType type) {
        return switch (type.getTypeRoot()) {
            case VARIANT -> GenericVariant.fromJson(json.asText().equals(VARIANT_NULL) ? "null" : json.toString());
            case VECTOR -> BinaryVector.fromInternalArray(
                    (InternalArray) RowDecoder.value(json, new ArrayType(elementOf(type))), elementOf(type));
            default -> blob(json);
        };
    }

    private static Blob blob(JsonNode json) {
        if (json.isObject()) {
            BlobDescriptor place =
                    new BlobDescriptor(json.get("uri").asText(), json.get("offset").asLong(), json.get("length").asLong());
            return Blob.fromDescriptor(UriReader.fromFile(LocalFileIO.create()), place);
        }
        return json.asText().equals(KEPT_BLOB)
                ? BlobPlaceholder.INSTANCE
                : Blob.fromData(Base64.getDecoder().decode(json.asText()));
    }

    /** The names of the packs that a data file's list of references holds. */
    static List<String> packsIn(java.nio.file.Path list) throws Exception {
        List<String> packs = new ArrayList<>();
        var path = new org.apache.paimon.fs.Path(list.toUri());
        for (var reference : org.apache.paimon.blob.ManagedBlobReferenceFile.read(LocalFileIO.create(), path)) {
            packs.add(reference.storageRootId() + "/" + reference.relativePath());
        }
        return packs;
    }
}
