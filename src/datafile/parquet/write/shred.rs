//! Flattens a column into one leaf's levels and values.

use arrow_array::Array;
use arrow_buffer::NullBuffer;

use super::plain::Rows;
use super::schema::Leaf;
use crate::column::{View, item_range};
use crate::datafile::parquet::hybrid::Packed;
use crate::error::{Result, ensure};

#[derive(Default)]
pub(super) struct Shredded {
    /// Either is empty if the leaf has no such levels.
    pub(super) definitions: Vec<u8>,
    pub(super) repetitions: Vec<u8>,
    /// Where the values that are not null lie in the leaf's array, unless it `is_dense`.
    rows: Vec<usize>,
    /// Whether the whole array is written.
    is_dense: bool,
}

struct Step<'a> {
    view: View<'a>,
    nulls: Option<&'a NullBuffer>,
    nullable: bool,
}

const NULL_IN_REQUIRED: &str = "it is NOT NULL, but a value to be written is null";

impl Shredded {
    /// Replaces the contents, and returns the leaf's array.
    pub(super) fn fill<'a>(&mut self, leaf: &Leaf, column: &'a dyn Array) -> Result<&'a dyn Array> {
        self.definitions.clear();
        self.repetitions.clear();
        self.rows.clear();
        self.is_dense = false;
        if let [(nullable, _)] = leaf.path[..] {
            return self.fill_flat(nullable, column).map(|()| column);
        }
        let mut array = column;
        let mut steps = Vec::new();
        for &(nullable, part) in &leaf.path {
            let view = View::of(array);
            steps.push(Step { view, nulls: array.nulls(), nullable });
            array = match view {
                View::List(list) => list.values(),
                View::Struct(parts) => parts.column(part),
                _ => array,
            };
        }
        (0..column.len()).try_for_each(|row| self.descend(&steps, row, 0, 0, 0))?;
        self.definitions.truncate(if leaf.max_definition == 0 { 0 } else { usize::MAX });
        self.repetitions.truncate(if leaf.max_repetition == 0 { 0 } else { usize::MAX });
        Ok(array)
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        (!self.is_dense).then_some(&self.rows)
    }

    fn fill_flat(&mut self, nullable: bool, column: &dyn Array) -> Result<()> {
        match column.nulls().filter(|nulls| nulls.null_count() > 0) {
            None => {
                self.is_dense = true;
                self.definitions.resize(if nullable { column.len() } else { 0 }, 1);
            }
            Some(nulls) => {
                ensure!(nullable, Corrupt, "{NULL_IN_REQUIRED}");
                self.definitions.resize(column.len(), 0);
                u8::unpack(&nulls.inner().sliced(), 1, &mut self.definitions);
                // To avoid a branch, every row is stored, and the next overwrites it if it is null.
                self.rows.resize(column.len(), 0);
                let rows = &mut self.rows[..];
                let mut kept = 0;
                for (row, level) in self.definitions.iter().enumerate() {
                    rows[kept] = row;
                    kept += usize::from(*level);
                }
                self.rows.truncate(kept);
            }
        }
        Ok(())
    }

    /// `lists` is the number of lists that enclose the value.
    fn descend(&mut self, steps: &[Step], row: usize, definition: u8, repetition: u8, lists: u8) -> Result<()> {
        let [step, rest @ ..] = steps else { return Ok(()) };
        let is_null = step.nulls.is_some_and(|nulls| nulls.is_null(row));
        ensure!(step.nullable || !is_null, Corrupt, "{NULL_IN_REQUIRED}");
        let definition = definition + u8::from(step.nullable && !is_null);
        match step.view {
            _ if is_null => {}
            View::Struct(_) => return self.descend(rest, row, definition, repetition, lists),
            View::List(list) if list.value_length(row) > 0 => {
                return item_range(list, row).enumerate().try_for_each(|(index, item)| {
                    self.descend(rest, item, definition + 1, if index == 0 { repetition } else { lists + 1 }, lists + 1)
                });
            }
            View::List(_) => {}
            _ => self.rows.push(row),
        }
        self.definitions.push(definition);
        self.repetitions.push(repetition);
        Ok(())
    }
}
