//! Which columns keep their values outside the data file.

use super::Options;
use crate::spec::types::{Field, Kind};

#[derive(Debug)]
pub(crate) struct BlobColumns {
    /// In an append table, the positions of the columns of blobs or vectors that have files of their own.
    pub(crate) dedicated: Vec<usize>,
    /// With a primary key, those of the columns whose values point into the table's packs of blobs.
    pub(crate) packed: Vec<usize>,
}

impl BlobColumns {
    pub(super) fn of(options: Options) -> Self {
        // These hold references to what the table does not own.
        let inline = [options.names("blob-descriptor-field"), options.names("blob-view-field")].concat();
        let has_vector_files = options.text("vector.file.format").is_some() && options.0.is_append();
        let is_outside = |field: &Field| match field.kind() {
            Kind::Vector(..) => has_vector_files,
            kind => kind.holds_blobs() && !inline.contains(&&*field.name),
        };
        let outside = (0..options.0.fields.len()).filter(|position| is_outside(&options.0.fields[*position])).collect();
        match options.0.is_append() {
            true => Self { dedicated: outside, packed: Vec::new() },
            false => Self { dedicated: Vec::new(), packed: outside },
        }
    }
}
