//! Reads named columns from a file of any format.

use arrow_array::ArrayRef;

use super::ReadContext;
use super::avro::AvroReader;
use super::names::NameMatch;
use super::orc::{AssumedZone, OrcReader};
use super::parquet::ParquetReader;
use crate::error::{Error, Result};
use crate::io::compiled_once;
use crate::io::out_of_line;
use crate::spec::file_format::FileFormat;
use crate::spec::jvm::Jvm;
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::types::Field;
use crate::table::config::decoding::DecodingOptions;

/// Stands for the number of rows of a file that no manifest names.
pub(crate) const UNKNOWN_ROW_COUNT: u64 = u64::MAX;

#[allow(private_interfaces, reason = "other modules only open it and take its batches")]
pub(crate) enum ColumnReader {
    Parquet(ParquetReader),
    Orc(OrcReader),
    Avro(Box<AvroReader>),
}

impl ColumnReader {
    /// A column that the file lacks reads as null, if it may be null. `stored` is the file's own schema.
    #[compiled_once(?Send)]
    pub(crate) async fn open(
        context: &ReadContext,
        options: &DecodingOptions,
        jvm: &Jvm,
        stored: &Schema,
        path: &str,
        meta: &DataFileMeta,
        fields: Vec<Field>,
    ) -> Result<Self> {
        let context = &context.matching(NameMatch::of(options)?);
        let size = meta.file_size;
        let expected = meta.row_count;
        let (rows, reader) = match FileFormat::of(&meta.file_name)? {
            FileFormat::Parquet => {
                let reader = ParquetReader::open(context, path, size, |_| Ok(fields)).await?;
                (reader.row_count(), Self::Parquet(reader))
            }
            FileFormat::Orc => {
                let has_legacy_instants = options.has_legacy_orc_instants.get()?;
                let zone = AssumedZone::new(jvm, stored, meta, &fields);
                let reader =
                    out_of_line(OrcReader::open(context, path, size, fields, zone, has_legacy_instants)).await?;
                (reader.row_count(), Self::Orc(reader))
            }
            // Only reading to the end counts its rows.
            FileFormat::Avro => (
                expected,
                Self::Avro(Box::new(out_of_line(AvroReader::open(context, path, size, expected, fields)).await?)),
            ),
        };
        if [rows, UNKNOWN_ROW_COUNT].contains(&expected) { Ok(reader) } else { Err(Error::miscount(&rows, expected)) }
    }

    /// The number of rows, which is never zero, and the columns.
    pub(crate) async fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        match self {
            Self::Parquet(reader) => reader.next_batch().await,
            Self::Orc(reader) => out_of_line(reader.next_batch()).await,
            Self::Avro(reader) => out_of_line(reader.next_batch()).await,
        }
    }
}
