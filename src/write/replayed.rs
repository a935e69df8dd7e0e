//! Stored records as the input of a write.

use super::{Batches, NextBatch};
use crate::column::RowKind;
use crate::input::{Batch, Origin};
use crate::read::BucketReader;
use crate::spec::types::Field;

pub(crate) struct Replayed<'a> {
    /// Each after the folder that it reads, the last first.
    readers: Vec<(&'a str, BucketReader<'a>)>,
    /// Merged rows are new to their files, whatever kind their last record had.
    are_merged: bool,
    pub(crate) records: u64,
}

impl<'a> Replayed<'a> {
    pub(crate) fn as_stored(directory: &'a str, reader: BucketReader<'a>) -> Self {
        Self { readers: vec![(directory, reader)], are_merged: false, records: 0 }
    }

    pub(crate) fn as_inserts(mut readers: Vec<(&'a str, BucketReader<'a>)>) -> Self {
        readers.reverse();
        Self { readers, are_merged: true, records: 0 }
    }
}

impl Batches for Replayed<'_> {
    fn next<'a>(&'a mut self, _: &'a [Field]) -> NextBatch<'a> {
        Box::pin(async {
            while let Some((directory, reader)) = self.readers.last_mut() {
                let Some(mut records) = reader.next().await? else {
                    self.readers.pop();
                    continue;
                };
                if self.are_merged {
                    records.kinds.fill(RowKind::Insert);
                }
                self.records += records.len() as u64;
                return Ok(Some(Batch {
                    records,
                    origin: Origin { file: Some((*directory).into()), ..Origin::default() },
                }));
            }
            Ok(None)
        })
    }
}
