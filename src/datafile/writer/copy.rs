//! Copies the large row groups of an append table's file, instead of decoding and encoding their rows.

use super::{MAX_FILE_BYTES, RollingWriter, send};
use crate::datafile::ReadContext;
use crate::datafile::parquet::ParquetWriter;
use crate::error::Result;
use crate::io::compiled_once;
use crate::spec::binary_row::BinaryRow;
use crate::spec::file_format::FileFormat;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::files::least_full_size;

/// Row groups that are smaller on average are joined, since each costs its readers a dictionary and a request for every column.
pub(crate) const LEAST_COPIED_GROUP_BYTES: u64 = 4 << 20;

impl RollingWriter<'_> {
    /// Whether [`copy`](Self::copy) is worth trying. A copy may take a file past its target size, by half at most.
    pub(crate) fn may_copy(&self, meta: &DataFileMeta) -> bool {
        let settings = self.settings;
        let (bytes, rows) = self.open.as_ref().map_or((0, 0), |file| (file.parquet.size(), file.rows));
        let most_bytes = (settings.target_size + settings.target_size / 2).min(MAX_FILE_BYTES);
        let stores_only_rows = settings.fields.len() == settings.schema.fields.len() && settings.indexes.is_empty();
        stores_only_rows
            && matches!(FileFormat::of(&meta.file_name), Ok(FileFormat::Parquet))
            && (LEAST_COPIED_GROUP_BYTES..=most_bytes.saturating_sub(bytes)).contains(&meta.file_size)
            && meta.row_count <= settings.target_rows - rows
    }

    /// Copies row groups from the start of a file that has the table's columns, for as long as that gives the rows and
    /// the form that writing would. It returns how many rows they held. The caller writes the rest.
    #[compiled_once(?Send)]
    pub(crate) async fn copy(&mut self, path: &str, meta: &DataFileMeta) -> Result<u64> {
        let settings = self.settings;
        let context = ReadContext::new(self.io, &settings.memory, 1);
        let judge = ParquetWriter::new(&settings.fields, &[], &settings.parquet)?;
        let opened = judge.open_to_copy(&context, path, meta.file_size).await;
        let Some(source) = opened.map_err(|cause| cause.in_file(path))? else { return Ok(0) };
        let sizes = source.group_sizes(meta.row_count).map_err(|cause| cause.in_file(path))?;
        // A group is held twice while it is fetched, beside the open one.
        let most_bytes = settings.parquet.row_group_bytes.min(settings.memory.row_group_bytes() as u64 / 2);
        if meta.file_size < LEAST_COPIED_GROUP_BYTES * sizes.len() as u64 || sizes.iter().any(|size| *size > most_bytes)
        {
            return Ok(0);
        }
        let mut copied_rows = 0;
        for number in 0..sizes.len() {
            self.io.checkpoint().await?;
            let encoded = source.group(number).await.map_err(|cause| cause.in_file(path))?;
            let Some(group) = encoded.as_ref().and_then(|encoded| judge.accept(encoded)) else { break };
            let mut file = match self.open.take() {
                Some(file) => file,
                None => self.begin_file(BinaryRow::encode([], &[]))?,
            };
            copied_rows += group.rows;
            file.rows += group.rows;
            send(&mut file.upload, file.parquet.copy(group)?).await?;
            self.open = Some(file);
        }
        let least_bytes = least_full_size(settings.target_size);
        if let Some(file) =
            self.open.take_if(|file| file.rows == settings.target_rows || file.parquet.size() >= least_bytes)
        {
            self.finish_file(file).await?;
        }
        Ok(copied_rows)
    }
}
