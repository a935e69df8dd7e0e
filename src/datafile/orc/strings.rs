//! Text and bytes, stored directly or in a dictionary.

use super::runs::Runs;
use super::stream::Stream;
use crate::datafile::Reservation;
use crate::datafile::orc_text::TextForm;
use crate::error::{Result, error};

/// Where each value ends, and the values back to back.
type Joined = (Vec<usize>, Vec<u8>);

pub(super) struct Strings {
    lengths: Runs,
    data: Stream,
    form: TextForm,
    /// If there is a dictionary, `lengths` and `data` hold its entries.
    dictionary: Option<Box<Dictionary>>,
}

struct Dictionary {
    indices: Runs,
    size: usize,
    /// They are read on first use.
    entries: Option<Joined>,
    memory: Reservation,
}

impl Strings {
    pub(super) fn direct(lengths: Runs, data: Stream, form: TextForm) -> Self {
        Self { lengths, data, form, dictionary: None }
    }

    pub(super) fn indexed(entries: Self, size: usize, indices: Runs, memory: Reservation) -> Self {
        Self { dictionary: Some(Box::new(Dictionary { indices, size, entries: None, memory })), ..entries }
    }

    /// How many of the next `count` values fit in `bytes`. It is at least one.
    pub(super) async fn count_within(&mut self, count: usize, bytes: usize) -> Result<usize> {
        self.load_dictionary().await?;
        let mut total = 0u64;
        let mut overflows = |length: u64| {
            total = total.saturating_add(length);
            total > bytes as u64
        };
        let first_over = match self.dictionary.as_deref_mut() {
            Some(Dictionary { indices, entries: Some(entries), .. }) => {
                let length = |index: &i64| entry(entries, *index).map_or(0, |value| value.len() as u64);
                indices.peek(count).await?.iter().map(length).position(overflows)
            }
            _ => self.lengths.peek(count).await?.iter().position(|length| overflows(*length as u64)),
        };
        Ok(first_over.map_or(count, |within| within.max(1)))
    }

    pub(super) async fn take(&mut self, count: usize, memory: &mut Reservation) -> Result<Joined> {
        self.load_dictionary().await?;
        let Some(Dictionary { indices, entries: Some(entries), .. }) = self.dictionary.as_deref_mut() else {
            return self.take_stored(count, memory).await;
        };
        let mut ends = Vec::with_capacity(count);
        let mut data = Vec::new();
        for index in indices.take(count).await? {
            let value =
                entry(entries, index).ok_or_else(|| error!(Corrupt, "it points past the end of its dictionary"))?;
            memory.grow(value.len())?;
            data.extend_from_slice(value);
            ends.push(data.len());
        }
        Ok((ends, data))
    }

    async fn load_dictionary(&mut self) -> Result<()> {
        if let Some(mut dictionary) = self.dictionary.take_if(|dictionary| dictionary.entries.is_none()) {
            dictionary.memory.resize(dictionary.size.saturating_mul(8))?;
            dictionary.entries = Some(self.take_stored(dictionary.size, &mut dictionary.memory).await?);
            self.dictionary = Some(dictionary);
        }
        Ok(())
    }

    async fn take_stored(&mut self, count: usize, memory: &mut Reservation) -> Result<Joined> {
        let mut ends = self.lengths.take_ends(count).await?;
        let mut data = self.data.take(ends.last().copied().unwrap_or(0), memory).await?;
        if self.form.changes_values() {
            let mut start = 0;
            let mut kept = 0;
            for end in &mut ends {
                let length = self.form.as_read(&data[start..*end]).len();
                if kept < start {
                    data.copy_within(start..start + length, kept);
                }
                kept += length;
                start = std::mem::replace(end, kept);
            }
            data.truncate(kept);
        }
        Ok((ends, data))
    }
}

fn entry((ends, data): &Joined, index: i64) -> Option<&[u8]> {
    let index = usize::try_from(index).ok().filter(|index| *index < ends.len())?;
    Some(&data[index.checked_sub(1).map_or(0, |before| ends[before])..ends[index]])
}
