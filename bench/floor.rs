//! The floor under any compaction that rewrites every record: decompressing the input's pages, and compressing the output's.
//!
//! `floor INPUT… -- OUTPUT…` takes Parquet files that use zstd, and prints the milliseconds that both took. The copies of
//! key columns are left out on both sides, since they need be neither read nor compressed a second time.
#![expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

use std::error::Error;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let middle = words.iter().position(|word| word == "--").ok_or("usage: floor INPUT… -- OUTPUT…")?;
    let mut spent = Duration::ZERO;
    for path in &words[..middle] {
        spent += for_each_page(path, |_| Ok(()))?;
    }
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    for path in &words[middle + 1..] {
        for_each_page(path, |page| {
            let start = Instant::now();
            std::hint::black_box(compressor.compress(page)?);
            spent += start.elapsed();
            Ok(())
        })?;
    }
    println!("{}", spent.as_secs_f64() * 1000.0);
    Ok(())
}

/// Hands over each page decompressed. It gives the time that all this took, without reading the file.
fn for_each_page(
    path: &str,
    mut take: impl FnMut(&[u8]) -> Result<(), Box<dyn Error>>,
) -> Result<Duration, Box<dyn Error>> {
    let file = SerializedFileReader::new(Bytes::from(std::fs::read(path)?))?;
    let start = Instant::now();
    for number in 0..file.num_row_groups() {
        let group = file.get_row_group(number)?;
        for (column, chunk) in group.metadata().columns().iter().enumerate() {
            if !chunk.column_descr().name().starts_with("_KEY_") {
                group.get_column_page_reader(column)?.try_for_each(|page| take(page?.buffer()))?;
            }
        }
    }
    Ok(start.elapsed())
}
