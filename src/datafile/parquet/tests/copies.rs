//! Row groups that are copied from one file into another.

use parquet::arrow::arrow_writer::ArrowWriterOptions;

use super::*;
use crate::spec::stats::ColumnStats;

const TEXTS: [&str; 4] = ["pear", "apple", "fig", "quince"];

fn columns() -> (Vec<Field>, Vec<ArrayRef>) {
    let fields = vec![fields().swap_remove(2), fields().swap_remove(7)];
    let numbers = [Datum::Int(7), Datum::Null, Datum::Int(-3), Datum::Int(900)];
    let texts = TEXTS.map(|text| Datum::Bytes(text.into()));
    let array = |(field, values): (&Field, [Datum; 4])| build::from_datums(field.kind(), &Vec::from_iter(&values));
    let arrays = fields.iter().zip([numbers, texts]).map(array).collect::<Result<_>>().unwrap();
    (fields, arrays)
}

/// The statistics of the copy, if the file's first row group can be copied.
fn copy(file: &[u8]) -> Result<Option<Vec<ColumnStats>>> {
    let store = MemoryStore::new();
    let size = file.len() as u64;
    store.put("file", file).unwrap();
    run(store, None, move |io| async move {
        let context = ReadContext::new(&io, &MemoryBudget::new(None)?, 1);
        let mut writer = ParquetWriter::new(&columns().0, &[], &options(&[])?)?;
        let Some(source) = writer.open_to_copy(&context, "file", size).await? else { return Ok(None) };
        source.group_sizes(4)?;
        let Some(index) = source.index(0).await? else { return Ok(None) };
        let Some(pages) = source.fetch(&index, 0..4).await? else { return Ok(None) };
        let Some(group) = writer.accept(&source, &pages)? else { return Ok(None) };
        writer.copy(group)?;
        Ok(Some(writer.finish()?.1))
    })
}

#[test]
fn no_damaged_byte_causes_a_panic_or_gives_a_copy_false_bounds() {
    let (fields, arrays) = columns();
    let intact = written(&fields, &[], &arrays, &options(&[]).unwrap());
    let numbers = ColumnStats { min: Datum::Int(-3), max: Datum::Int(900), null_count: Some(1) };
    let texts =
        ColumnStats { min: Datum::Bytes("apple".into()), max: Datum::Bytes("quince".into()), null_count: Some(0) };
    assert_eq!(copy(&intact).unwrap().unwrap(), [numbers.clone(), texts.clone()]);
    for (at, bit) in itertools::iproduct!(0..intact.len(), 0..8) {
        let mut file = intact.to_vec();
        file[at] ^= 1 << bit;
        if let Ok(Some(stats)) = copy(&file) {
            let holds_texts = stats[1].min <= texts.min && texts.max <= stats[1].max && stats[1].null_count == Some(0);
            assert!(stats[0] == numbers && holds_texts, "byte {at}, bit {bit}: {stats:?}");
        }
    }
}

#[test]
fn pages_without_checksums_are_not_copied() {
    let (fields, arrays) = columns();
    let own = Bytes::from(written(&fields, &[], &arrays, &options(&[]).unwrap()).to_vec());
    let schema = ParquetRecordBatchReaderBuilder::try_new(own).unwrap().parquet_schema().clone();
    let properties = WriterProperties::builder()
        .set_created_by("parquet-mr version 1.16.0".into())
        .set_compression(Codec::ZSTD(Default::default()));
    let settings = ArrowWriterOptions::new().with_parquet_schema(schema).with_properties(properties.build());
    let batch = record_batch(&fields, &arrays).unwrap();
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), settings).unwrap();
    writer.write(&batch).unwrap();
    assert_eq!(copy(&writer.into_inner().unwrap()).unwrap(), None);
}
