//! Compacts a table in a local folder: `cargo run --release --example compact -- TABLE`.

use std::ops::ControlFlow;
use std::process::ExitCode;

use lithify::{CompactOptions, FsStore, FullPlanner, Progress, Table};

fn main() -> ExitCode {
    let Some(folder) = std::env::args_os().nth(1) else {
        eprintln!("usage: compact TABLE");
        return ExitCode::from(2);
    };
    if let Err(error) = compact(FsStore::new(folder)) {
        eprintln!("{error}\n{}", error.hint().unwrap_or_default());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn compact(store: FsStore) -> lithify::Result<()> {
    let table = Table::open(store)?;
    let plan = table.plan(&FullPlanner::new())?;
    for task in &plan.tasks {
        println!("{}: {}", task.directory, task.reason);
    }
    let show = |progress: Progress| {
        eprint!("\r{:?}: {} of {} records\x1b[K", progress.phase, progress.done, progress.total);
        ControlFlow::Continue(())
    };
    let result = table.compact(CompactOptions::default().plan(plan).verify(true).on_progress(&show))?;
    eprintln!();
    println!("{} files before, {} after", result.before.files, result.after.files);
    Ok(())
}
