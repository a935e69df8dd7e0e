//! With data evolution, the files of a range of row ids each hold some of its columns.

use std::cmp::Reverse;

use crate::error::{Result, ensure, error};
use crate::kinds::append::order::sequence_range;
use crate::spec::file_format::is_dedicated;
use crate::spec::manifest::DataFileMeta;
use crate::spec::types::Kind;
use crate::table::sections::sorted;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct RowRange<'a> {
    /// The first row's id, and the one after the last.
    pub(crate) ids: (i64, i64),
    /// The newest first: a column is read from the first file that has it.
    pub(crate) files: Vec<&'a LiveFile>,
    /// The files of blobs and vectors, by their first rows. They are cut by their own size, and never rewritten.
    pub(crate) dedicated: Vec<&'a LiveFile>,
}

impl<'a> RowRange<'a> {
    /// All that reading its rows may need.
    pub(crate) fn into_all_files(mut self) -> Vec<&'a LiveFile> {
        self.files.append(&mut self.dedicated);
        self.files
    }

    /// The file under whose name the range's deletion vector is kept.
    pub(crate) fn anchor(&self) -> &'a LiveFile {
        let age = |file: &'a LiveFile| (file.meta.max_sequence_number, &file.meta.file_name);
        self.files.iter().fold(self.files[0], |oldest, file| if age(file) < age(oldest) { file } else { oldest })
    }
}

/// In the order of their ids.
pub(crate) fn row_ranges<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Result<Vec<RowRange<'a>>> {
    let files = sorted(files.into_iter().collect(), |a, b| {
        let place =
            |file: &LiveFile| (file.meta.first_row_id, Reverse(file.meta.max_sequence_number), file.commit_order);
        place(a).cmp(&place(b))
    });
    let mut ranges: Vec<RowRange> = Vec::new();
    let (dedicated, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_dedicated(&file.meta.file_name));
    for file in files {
        let name = &file.meta.file_name;
        let ids = ids_of(file)?;
        match ranges.last_mut().filter(|last| ids.0 < last.ids.1) {
            Some(last) if last.ids == ids => last.files.push(file),
            Some(last) => {
                return Err(error!(Corrupt, "{name} holds only some of the rows of {}", last.files[0].meta.file_name));
            }
            None => ranges.push(RowRange { ids, files: vec![file], dedicated: Vec::new() }),
        }
    }
    for file in dedicated {
        let (first, end) = ids_of(file)?;
        let place = ranges.partition_point(|range| range.ids.1 <= first);
        let range = ranges.get_mut(place).filter(|range| range.ids.0 <= first && end <= range.ids.1);
        let stray = || error!(Corrupt, "no one file holds the other columns of the rows of {}", file.meta.file_name);
        range.ok_or_else(stray)?.dedicated.push(file);
    }
    Ok(ranges)
}

fn ids_of(file: &LiveFile) -> Result<(i64, i64)> {
    file.meta.row_ids().ok_or_else(|| error!(Corrupt, "{} has no first row id", file.meta.file_name))
}

/// The positions of the columns that the file which joins these holds. Nulls in a column that has files of its own, or
/// gets them later, would hide those.
pub(crate) fn joined_columns(table: &TableState, files: &[&LiveFile]) -> Vec<usize> {
    let is_joined = |position: &usize| {
        let column = &table.schema.fields[*position];
        let may_be_dedicated = column.kind().holds_blobs() || matches!(column.kind(), Kind::Vector(..));
        !may_be_dedicated || files.iter().any(|file| !matches!(table.stored_column(&file.meta, column), Ok(None)))
    };
    (0..table.schema.fields.len()).filter(is_joined).collect()
}

/// The `write_cols` of that file.
pub(crate) fn joined_names(table: &TableState, positions: &[usize]) -> Option<Vec<String>> {
    let fields = &table.schema.fields;
    (positions.len() < fields.len()).then(|| positions.iter().map(|position| fields[*position].name.clone()).collect())
}

/// Gives the new file the ids and sequence numbers of the old ones.
pub(crate) fn take_over_rows(old: &[&LiveFile], new: &mut [DataFileMeta]) -> Result<()> {
    let ids = || old.iter().filter_map(|file| file.meta.row_ids());
    let first = ids().map(|ids| ids.0).min();
    let end = ids().map(|ids| ids.1).max();
    let [file] = new else { return Err(error!(Unsupported, "joining rows into a file above 2 GiB is not supported")) };
    file.first_row_id = first;
    (file.min_sequence_number, file.max_sequence_number) =
        sequence_range(old.iter().map(|file| &file.meta)).into_inner();
    ensure!(file.row_ids().map(|ids| ids.1) == end, Corrupt, "the joined file has another number of rows");
    Ok(())
}

/// Java overlooks any other vector, so it is open whether its rows are deleted.
pub(crate) fn ensure_vectors_anchored(bucket: &Bucket) -> Result<()> {
    for range in row_ranges(&bucket.files)? {
        let anchor = range.anchor();
        if let Some(file) = range
            .files
            .iter()
            .chain(&range.dedicated)
            .find(|file| file.vector.is_some() && !std::ptr::eq(**file, anchor))
        {
            let name = &file.meta.file_name;
            return Err(error!(Unsupported, "{name} has a deletion vector, but is not the oldest file of its rows"));
        }
    }
    Ok(())
}
