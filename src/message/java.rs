//! Java's binary form: the serializer's version, the number of messages, then the messages.

use std::ops::RangeInclusive;

use super::java_rows::{JavaRow, SEQUENCES_SINCE};
use super::{CommitMessage, Increment};
use crate::error::{Error, Result, ensure, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::cursor::{Cursor, to_size};
use crate::spec::limits;

const VERSIONS: RangeInclusive<u32> = 12..=14;
const SNAPSHOT_SINCE: u32 = 14;

impl CommitMessage {
    /// Reads messages that Java or pypaimon serialized, in versions 12 to 14: the version and the number of messages
    /// as big-endian 32-bit integers, then each message's bytes.
    pub fn from_java(bytes: &[u8]) -> Result<Vec<Self>> {
        let read = || {
            limits::DOCUMENT_BYTES.check(bytes.len())?;
            let mut cursor = Cursor(bytes);
            let version = u32::from_be_bytes(cursor.array()?);
            ensure_version(version)?;
            let messages = read_list(&mut cursor, |cursor| Self::read(cursor, version))?;
            ensure!(cursor.0.is_empty(), Corrupt, "there are bytes after the last message");
            Ok(messages)
        };
        read().map_err(|cause: Error| cause.blaming_input().at("binary messages"))
    }

    /// Serializes messages as Java does. Java 2.0.0 reads version 12, and pypaimon 2.1 version 14. Every version drops
    /// the origin's branch and hashes, and those before 14 drop the snapshot's number too. Anything else that the
    /// version cannot hold is refused.
    pub fn to_java(messages: &[Self], version: u32) -> Result<Vec<u8>> {
        ensure_version(version)?;
        let mut out = [version, messages.len() as u32].map(u32::to_be_bytes).concat();
        messages.iter().try_for_each(|message| message.write(&mut out, version)).map(|()| out)
    }

    fn read(cursor: &mut Cursor, version: u32) -> Result<Self> {
        let partition = BinaryRow(read_sized(cursor)?.to_vec());
        let bucket = i32::from_be_bytes(cursor.array()?);
        let total_buckets = read_optional(cursor)?.map(i32::from_be_bytes);
        let data_increment = Increment::read(cursor, version)?;
        let compact_increment = Increment::read(cursor, version)?.with_sides_swapped();
        let snapshot = if version >= SNAPSHOT_SINCE { read_optional(cursor)? } else { None };
        Ok(Self {
            partition,
            partition_values: None,
            bucket,
            total_buckets,
            check_from_snapshot: snapshot.map(i64::from_be_bytes),
            schema_id: None,
            origin: None,
            from_java: true,
            together: None,
            data_increment,
            compact_increment,
        })
    }

    fn write(&self, out: &mut Vec<u8>, version: u32) -> Result<()> {
        write_sized(out, &self.partition.0);
        out.extend(self.bucket.to_be_bytes());
        write_optional(out, self.total_buckets.map(i32::to_be_bytes));
        self.data_increment.write(out, version)?;
        self.compact_increment.clone().with_sides_swapped().write(out, version)?;
        if version >= SNAPSHOT_SINCE {
            write_optional(out, self.check_from_snapshot.map(i64::to_be_bytes));
        }
        Ok(())
    }
}

impl Increment {
    /// A compaction lists its removed files first.
    fn with_sides_swapped(self) -> Self {
        Self { added: self.removed, removed: self.added, ..self }
    }

    fn read(cursor: &mut Cursor, version: u32) -> Result<Self> {
        Ok(Self {
            added: read_rows(cursor, version)?,
            removed: read_rows(cursor, version)?,
            changelog: read_rows(cursor, version)?,
            added_indexes: read_rows(cursor, version)?,
            removed_indexes: read_rows(cursor, version)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>, version: u32) -> Result<()> {
        for files in [&self.added, &self.removed, &self.changelog] {
            let newer = files.iter().find(|file| version < SEQUENCES_SINCE && file.write_cols_sequences.is_some());
            if let Some(file) = newer {
                return Err(error!(
                    Unsupported,
                    "version {version} cannot carry the writeColumnSequences of {}", file.file_name
                ));
            }
            write_rows(out, files, version);
        }
        write_rows(out, &self.added_indexes, version);
        write_rows(out, &self.removed_indexes, version);
        Ok(())
    }
}

fn ensure_version(version: u32) -> Result<()> {
    ensure!(
        VERSIONS.contains(&version),
        Unsupported,
        "version {version} of Java's messages is not supported; 12 to 14 are"
    );
    Ok(())
}

fn read_list<'a, T>(cursor: &mut Cursor<'a>, read: impl Fn(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<T>> {
    (0..to_size(i32::from_be_bytes(cursor.array()?))?).map(|_| read(cursor)).collect()
}

fn read_rows<T: JavaRow>(cursor: &mut Cursor, version: u32) -> Result<Vec<T>> {
    read_list(cursor, |cursor| T::decode(read_sized(cursor)?, version))
}

fn read_sized<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let size = to_size(i32::from_be_bytes(cursor.array()?))?;
    cursor.take(size)
}

fn read_optional<const N: usize>(cursor: &mut Cursor) -> Result<Option<[u8; N]>> {
    (cursor.byte()? != 0).then(|| cursor.array()).transpose()
}

fn write_rows<T: JavaRow>(out: &mut Vec<u8>, rows: &[T], version: u32) {
    out.extend((rows.len() as u32).to_be_bytes());
    rows.iter().for_each(|row| write_sized(out, &row.encode(version)));
}

fn write_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

fn write_optional<const N: usize>(out: &mut Vec<u8>, value: Option<[u8; N]>) {
    out.push(value.is_some().into());
    out.extend(value.into_iter().flatten());
}
