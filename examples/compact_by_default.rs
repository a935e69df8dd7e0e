//! What `lithify compact TABLE` does, natively and in silence. The benchmark times it.

use lithify::{CompactOptions, FsStore, Table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: compact_by_default TABLE")?;
    Table::open(FsStore::new(folder))?.compact(CompactOptions::default())?;
    Ok(())
}
