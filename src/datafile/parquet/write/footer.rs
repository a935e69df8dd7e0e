//! Builds the page index and the footer.

use std::ops::Range;

use super::bounds;
use super::chunk::{Chunk, Page};
use crate::datafile::parquet::MAGIC;
use crate::datafile::parquet::compression::Codec;
use crate::datafile::parquet::page_header::{DATA_PAGE, DICTIONARY_PAGE, PLAIN, PLAIN_DICTIONARY, RLE};
use crate::datafile::parquet::schema::{Node, Physical};
use crate::datafile::parquet::thrift::{List, Struct};
use crate::error::{Result, error};
use crate::spec::types::Kind;

/// Java ignores the statistics of strings unless this has the form that it parses.
const CREATED_BY: &str = concat!("lithify version ", env!("CARGO_PKG_VERSION"), " (build release)");
const UNORDERED: i64 = 0;

pub(super) struct FooterBuilder {
    schema: List,
    /// Each leaf's type, and the names on the way to it.
    leaves: Vec<(Physical, List)>,
    row_groups: Vec<RowGroup>,
    /// The two parts of the page index.
    column_indexes: Vec<u8>,
    offset_indexes: Vec<u8>,
}

struct RowGroup {
    rows: u64,
    offset: u64,
    stored_bytes: u64,
    plain_bytes: u64,
    chunks: Vec<WrittenChunk>,
}

struct WrittenChunk {
    metadata: Struct,
    /// Where its two indexes lie within their parts. The first may be empty.
    column_index: Range<usize>,
    offset_index: Range<usize>,
}

impl FooterBuilder {
    pub(super) fn new(root: &Node) -> Self {
        let (mut schema, mut leaves) = (List::new(), Vec::new());
        root.write(true, &mut schema);
        find_leaves(root, &mut Vec::new(), &mut leaves);
        Self { schema, leaves, row_groups: Vec::new(), column_indexes: Vec::new(), offset_indexes: Vec::new() }
    }

    pub(super) fn begin_row_group(&mut self, rows: u64, offset: u64) {
        self.row_groups.push(RowGroup { rows, offset, stored_bytes: 0, plain_bytes: 0, chunks: Vec::new() });
    }

    /// Chunks come in the order of the schema's leaves, and lie back to back.
    pub(super) fn add_chunk(&mut self, chunk: &Chunk, codec: Codec) -> Result<()> {
        let Some(group) = self.row_groups.last_mut() else { return Err(error!(Internal, "no row group")) };
        let ((physical, path), offset) = (&self.leaves[group.chunks.len()], group.offset + group.stored_bytes);
        let data_offset = offset + chunk.dictionary.as_ref().map_or(0, |page| page.bytes.len() as u64);
        let (mut stored_bytes, mut plain_bytes) = (0, 0);
        for page in chunk.dictionary.iter().chain(&chunk.pages) {
            stored_bytes += page.bytes.len() as u64;
            plain_bytes += page.uncompressed_size as u64;
        }
        let (mut metadata, (encodings, page_counts)) = (Struct::default(), encodings(chunk));
        metadata.int(1, physical.code()).list(2, &encodings).list(3, path).int(4, codec as i64);
        metadata.long(5, chunk.pages.iter().map(|page| page.levels as u64).sum());
        metadata.long(6, plain_bytes).long(7, stored_bytes).long(9, data_offset);
        if chunk.dictionary.is_some() {
            metadata.long(11, offset);
        }
        metadata.part(12, &statistics(chunk)?);
        if !hides_dictionary(chunk) {
            metadata.list(13, &page_counts);
        }
        group.stored_bytes += stored_bytes;
        group.plain_bytes += plain_bytes;
        group.chunks.push(WrittenChunk {
            metadata,
            column_index: append(&mut self.column_indexes, column_index(chunk, *physical)?),
            offset_index: append(&mut self.offset_indexes, Some(offset_index(&chunk.pages, data_offset))),
        });
        Ok(())
    }

    /// The rest of a file that has `offset` bytes so far.
    pub(super) fn finish(self, offset: u64) -> Vec<u8> {
        let (mut groups, mut orders) = (List::new(), List::new());
        for group in &self.row_groups {
            let mut columns = List::new();
            for WrittenChunk { metadata, column_index, offset_index } in &group.chunks {
                let mut column = Struct::default();
                column.long(2, 0).part(3, metadata);
                column.long(4, offset + (self.column_indexes.len() + offset_index.start) as u64);
                column.int(5, offset_index.len() as i64);
                if !column_index.is_empty() {
                    column.long(6, offset + column_index.start as u64).int(7, column_index.len() as i64);
                }
                columns.part(&column);
            }
            let mut stored = Struct::default();
            stored.list(1, &columns).long(2, group.plain_bytes).long(3, group.rows);
            groups.part(stored.long(5, group.offset).long(6, group.stored_bytes));
        }
        // Readers that predate the newer orders for floats and INT96 ignore their statistics, or reject the file.
        let mut type_defined = Struct::default();
        type_defined.part(1, &Struct::default());
        self.leaves.iter().for_each(|_| orders.part(&type_defined));
        let (mut file, rows) = (Struct::default(), self.row_groups.iter().map(|group| group.rows).sum());
        file.int(1, 1).list(2, &self.schema).long(3, rows).list(4, &groups);
        file.binary(6, CREATED_BY.as_bytes()).list(7, &orders);
        let mut out = self.column_indexes;
        out.extend_from_slice(&self.offset_indexes);
        let length = append(&mut out, Some(file)).len() as u32;
        out.extend_from_slice(&length.to_le_bytes());
        out.extend_from_slice(MAGIC);
        out
    }
}

fn find_leaves<'a>(group: &'a Node, path: &mut Vec<&'a str>, leaves: &mut Vec<(Physical, List)>) {
    for node in &group.children {
        path.push(&node.name);
        if let Some(physical) = node.physical {
            let mut names = List::new();
            path.iter().for_each(|name| names.binary(name.as_bytes()));
            leaves.push((physical, names));
        }
        find_leaves(node, path, leaves);
        path.pop();
    }
}

fn append(out: &mut Vec<u8>, part: Option<Struct>) -> Range<usize> {
    let start = out.len();
    part.iter().for_each(|part| part.write_to(out));
    start..out.len()
}

/// Whether Java before 2.0 would skip rows by the chunk's dictionary: it orders binary values otherwise, and 1.4 looks
/// for a wide decimal without its padding. No reader trusts a dictionary if PLAIN is listed and pages are not counted.
fn hides_dictionary(chunk: &Chunk) -> bool {
    let is_misread = matches!(chunk.kind, Kind::Decimal { precision: 19.., .. })
        || chunk.kind.is_binary() && chunk.extremes.stats().min.is_null();
    chunk.dictionary.is_some() && is_misread
}

/// Those that the chunk uses, and how many pages have each.
fn encodings(chunk: &Chunk) -> (List, List) {
    let with_dictionary = chunk.pages.iter().filter(|page| page.uses_dictionary).count();
    let (plain, dictionaries) = (chunk.pages.len() - with_dictionary, chunk.dictionary.iter().count());
    let (mut used, mut page_counts) = (List::new(), List::new());
    for (encoding, pages) in [(PLAIN, plain), (PLAIN_DICTIONARY, dictionaries), (RLE, 1)] {
        if pages > 0 || encoding == PLAIN && hides_dictionary(chunk) {
            used.int(encoding);
        }
    }
    for (page_type, encoding, pages) in [
        (DICTIONARY_PAGE, PLAIN_DICTIONARY, dictionaries),
        (DATA_PAGE, PLAIN_DICTIONARY, with_dictionary),
        (DATA_PAGE, PLAIN, plain),
    ] {
        if pages > 0 {
            page_counts.part(Struct::default().int(1, page_type).int(2, encoding).int(3, pages as i64));
        }
    }
    (used, page_counts)
}

fn statistics(chunk: &Chunk) -> Result<Struct> {
    let (mut stats, found) = (Struct::default(), chunk.extremes.stats());
    if let Some(nulls) = found.null_count {
        stats.long(3, nulls as u64);
    }
    if let Some(bounds) = bounds::stored(&chunk.kind, &found)? {
        stats.binary(5, &bounds.max).binary(6, &bounds.min).flag(7, bounds.are_exact).flag(8, bounds.are_exact);
    }
    Ok(stats)
}

/// `None` if some page has values but no safe bounds.
fn column_index(chunk: &Chunk, physical: Physical) -> Result<Option<Struct>> {
    // Pages that each have bounds may still be ordered in two ways among one another.
    if chunk.kind.is_binary() && chunk.extremes.stats().min.is_null() {
        return Ok(None);
    }
    let [mut are_null, mut least, mut greatest, mut nulls] = [(); 4].map(|()| List::new());
    for page in &chunk.pages {
        let bounds = bounds::stored(&chunk.kind, &page.stats)?;
        let has_values = page.stats.null_count != Some(page.levels as i64);
        if bounds.is_none() && (has_values || physical == Physical::Int96) {
            return Ok(None);
        }
        are_null.flag(bounds.is_none());
        least.binary(bounds.as_ref().map_or(&[], |bounds| &bounds.min));
        greatest.binary(bounds.as_ref().map_or(&[], |bounds| &bounds.max));
        nulls.long(page.stats.null_count.unwrap_or(0));
    }
    let mut index = Struct::default();
    index.list(1, &are_null).list(2, &least).list(3, &greatest).int(4, UNORDERED).list(5, &nulls);
    Ok(Some(index))
}

fn offset_index(pages: &[Page], mut offset: u64) -> Struct {
    let (mut index, mut locations, mut rows) = (Struct::default(), List::new(), 0);
    for page in pages {
        locations.part(Struct::default().long(1, offset).int(2, page.bytes.len() as i64).long(3, rows));
        offset += page.bytes.len() as u64;
        rows += page.rows as u64;
    }
    index.list(1, &locations);
    index
}
