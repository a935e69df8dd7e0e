//! Merges a group of files, but copies undecoded the long stretches of records whose keys no other file reaches.
//!
//! Such a record is the only one of its key, and every merge engine passes that through as it is.

use std::ops::Range;
use std::rc::Rc;

use crate::datafile::orc_text::is_orc;
use crate::datafile::{CopySource, GroupIndex, RollingWriter, Stretch, WriteSettings};
use crate::error::{Result, error};
use crate::execute::{Executor, Outcome};
use crate::io::compiled_once;
use crate::plan::BucketTask;
use crate::spec::manifest::SOURCE_COMPACT;
use crate::table::sections::sections;
use crate::table::ties::may_tie;
use crate::table::{LiveFile, TableState};

/// A stretch that is to be copied.
struct PlannedCopy<'a> {
    file: &'a LiveFile,
    source: Rc<CopySource<'a>>,
    index: Rc<GroupIndex>,
    /// The number of the file's rows before the row group.
    group_start: u64,
    stretch: Stretch,
}

/// Whether the task's files may be merged piece by piece, each piece a range of keys.
pub(crate) fn merges_in_pieces(table: &TableState, task: &BucketTask) -> bool {
    // The order of records that tie depends on all the keys before them, and ORC may have changed keys.
    !task.tracks_changes(table)
        && !may_tie(table, &task.bucket.files)
        && !task.bucket.files.iter().any(|file| is_orc(&file.meta))
}

impl<'a> Executor<'a> {
    #[compiled_once(?Send)]
    pub(super) async fn merge_or_copy(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let settings = self.settings(&self.table.config().data_files, task, self.sizes())?;
        let may_copy = self.expiry.is_none() && merges_in_pieces(self.table, task);
        let mut outcome = Outcome::default();
        for files in &task.rewrites {
            let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
            let has_long_file = files.iter().any(|file| file.meta.file_size >= settings.least_copied_bytes());
            // A file that is rewritten by itself is meant to change its form.
            if may_copy && has_long_file && files.len() > 1 && !files.iter().any(|file| file.is_spill) {
                self.merge_around_copies(&mut writer, &settings, task, files).await?;
            } else {
                self.decode_into(&mut writer, task, files).await?;
            }
            outcome.new.push(writer.finish().await?);
        }
        Ok(outcome)
    }

    #[compiled_once(?Send)]
    async fn merge_around_copies(
        &self,
        writer: &mut RollingWriter<'_>,
        settings: &WriteSettings<'_>,
        task: &BucketTask<'a>,
        files: &[&'a LiveFile],
    ) -> Result<()> {
        let mut unmerged: Vec<LiveFile> = Vec::new();
        for section in sections(files.iter().copied()) {
            let mut copies = Vec::new();
            for file in &section {
                self.find_copies(settings, task, file, &section, &mut copies).await?;
            }
            let mut gaps = gaps_around(&copies, &section).into_iter();
            unmerged.extend(gaps.next().unwrap_or_default());
            for (copy, gap) in copies.iter().zip(gaps) {
                self.decode_into(writer, task, &Vec::from_iter(&unmerged)).await?;
                unmerged = gap;
                if self.copy_stretch(writer, copy).await? {
                    writer.end_copies().await?;
                } else {
                    self.decode_into(writer, task, &[&copy.file.part(copy.rows())]).await?;
                }
            }
        }
        self.decode_into(writer, task, &Vec::from_iter(&unmerged)).await
    }

    /// Adds the file's longest stretches that no other file of its section overlaps.
    async fn find_copies<'c>(
        &self,
        settings: &'c WriteSettings<'c>,
        task: &BucketTask<'a>,
        file: &'c LiveFile,
        section: &[&LiveFile],
        copies: &mut Vec<PlannedCopy<'c>>,
    ) -> Result<()> {
        let others = || section.iter().filter(|other| !std::ptr::eq(**other, file));
        let is_covered = others().any(|other| other.min_key <= file.min_key && file.max_key <= other.max_key);
        if is_covered || file.meta.delete_row_count != Some(0) {
            return Ok(());
        }
        let Some(source) = CopySource::open(self.io, settings, self.table, task.bucket, file).await? else {
            return Ok(());
        };
        let source = Rc::new(source);
        let most_bytes = settings.most_copied_bytes().min(settings.most_excess_bytes());
        let mut group_end = 0;
        for (number, &(rows, bytes)) in source.groups.iter().enumerate() {
            let group_start = group_end;
            group_end += rows;
            let index = if bytes < settings.least_copied_bytes() { None } else { source.index(number).await? };
            let Some(index) = index.map(Rc::new) else { continue };
            let may_copy = |Stretch { rows, stored_bytes, stats }: &Stretch| {
                let overlaps = |other: &&LiveFile| other.min_key[0] <= stats.max && stats.min <= other.max_key[0];
                let is_read =
                    file.rows().start <= group_start + rows.start && group_start + rows.end <= file.rows().end;
                *stored_bytes <= most_bytes && is_read && !others().any(overlaps)
            };
            let mut stretches = longest(source.stretches(&index), &may_copy);
            stretches.retain(|stretch| stretch.stored_bytes >= settings.least_copied_bytes());
            for stretch in stretches {
                copies.push(PlannedCopy { file, source: source.clone(), index: index.clone(), group_start, stretch });
            }
        }
        Ok(())
    }

    /// False if it must be decoded after all.
    async fn copy_stretch(&self, writer: &mut RollingWriter<'_>, copy: &PlannedCopy<'_>) -> Result<bool> {
        let Stretch { rows, stored_bytes, stats } = &copy.stretch;
        if !writer.has_room_for(rows.end - rows.start, *stored_bytes) {
            return Ok(false);
        }
        self.io.checkpoint().await?;
        let Some(fetched) = copy.source.fetch(&copy.index, rows.clone()).await? else { return Ok(false) };
        // A page index has no checksum, so the keys must bear it out.
        let [first, last] = &fetched.keys;
        let is_within_file = copy.file.min_key <= *first && first <= last && *last <= copy.file.max_key;
        if !(is_within_file && stats.min <= first[0] && last[0] <= stats.max) {
            let cause = error!(Corrupt, "it holds keys outside the range that its page index or its manifest gives");
            return Err(cause.in_file(&copy.source.path));
        }
        writer.copy(fetched).await?;
        self.io.advance((rows.end - rows.start) as usize);
        Ok(true)
    }
}

impl PlannedCopy<'_> {
    /// Within the file.
    fn rows(&self) -> Range<u64> {
        self.group_start + self.stretch.rows.start..self.group_start + self.stretch.rows.end
    }
}

/// Joins neighbours for as long as the result may be copied.
fn longest(shortest: Vec<Stretch>, may_copy: &dyn Fn(&Stretch) -> bool) -> Vec<Stretch> {
    let mut joined: Vec<Stretch> = Vec::new();
    for next in shortest.into_iter().filter(may_copy) {
        // Another file may lie between two stretches and overlap neither.
        let longer = joined.last().filter(|last| last.rows.end == next.rows.start).map(|last| last.joined(&next));
        match longer.filter(may_copy) {
            Some(longer) => {
                joined.pop();
                joined.push(longer);
            }
            None => joined.push(next),
        }
    }
    joined
}

/// What is to be merged before each copy, and after the last. `copies` and `section` are in the order of their keys.
fn gaps_around(copies: &[PlannedCopy], section: &[&LiveFile]) -> Vec<Vec<LiveFile>> {
    let mut gaps = vec![Vec::new(); copies.len() + 1];
    for file in section {
        let mut gap = copies.partition_point(|copy| copy.stretch.stats.max < file.min_key[0]);
        let mut rest = file.rows();
        for (number, copy) in copies.iter().enumerate().filter(|(_, copy)| std::ptr::eq(copy.file, *file)) {
            gaps[number].push(file.part(rest.start..copy.rows().start));
            rest.start = copy.rows().end;
            gap = number + 1;
        }
        gaps[gap].push(file.part(rest));
    }
    gaps.iter_mut().for_each(|gap| gap.retain(|part| !part.rows().is_empty()));
    gaps
}
