//! What a tag's file holds beside its snapshot, and how automatic tags are named.

use serde_json::Value;

use super::calendar::{MILLIS_PER_DAY, day_number, digits_of};
use super::snapshot::Snapshot;

const CREATE_TIME: &str = "tagCreateTime";
const TIME_RETAINED: &str = "tagTimeRetained";
/// The lengths of the year, month, day, hour, minute, second and millisecond in [`digits_of`].
const DIGITS: [usize; 7] = [4, 2, 2, 2, 2, 2, 3];

/// When a tag ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TagEnd {
    Never,
    /// On the wall clock of the JVM that made it.
    At(i64),
    Unreadable,
}

/// The periods of automatic tags, on a wall clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TagPeriod {
    pub(crate) millis: i64,
    /// Each `#` stands for the next digit of the period's start, from the year on.
    pub(crate) template: &'static str,
}

impl TagEnd {
    pub(crate) fn of(tag: &Snapshot) -> Self {
        let field = |key| tag.others.get(key).filter(|value| !value.is_null());
        let Some((created, retained)) = field(CREATE_TIME).zip(field(TIME_RETAINED)) else { return Self::Never };
        match local_millis_of(created).zip(retained.as_f64()) {
            Some((created, seconds)) => Self::At(created.saturating_add((seconds * 1000.0) as i64)),
            None => Self::Unreadable,
        }
    }
}

/// The snapshot that a tag keeps.
pub(crate) fn without_retention(tag: &Snapshot) -> Snapshot {
    let mut snapshot = tag.clone();
    snapshot.others.retain(|key, _| key != CREATE_TIME && key != TIME_RETAINED);
    snapshot
}

/// The tag of `snapshot` that is made at a local time, and retained for so long.
pub(crate) fn with_retention(snapshot: &Snapshot, local_millis: i64, retained_millis: i64) -> Snapshot {
    let mut parts = parts_of(&digits_of(local_millis));
    parts[6] *= 1_000_000;
    let seconds = retained_millis as f64 / 1000.0;
    let mut tag = snapshot.clone();
    tag.others.insert(CREATE_TIME.into(), parts.to_vec().into());
    tag.others.insert(TIME_RETAINED.into(), seconds.into());
    tag
}

impl TagPeriod {
    pub(crate) fn name_of(self, start: i64) -> String {
        let all = digits_of(start);
        let mut digits = all.chars();
        self.template.chars().filter_map(|c| if c == '#' { digits.next() } else { Some(c) }).collect()
    }

    /// The start of the period, if the name is that of an automatic tag. Java takes any name that parses for one.
    pub(crate) fn start_of(self, name: &str) -> Option<i64> {
        let is_daily = self.template.matches('#').count() == 8;
        let name = if is_daily { name.split(' ').next()? } else { name };
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        let start = millis_of(parts_of(&format!("{digits}00000000000000000")));
        (self.name_of(start) == name).then_some(start)
    }
}

/// Java leaves out the parts at the end that are zero, and counts nanoseconds in the last.
fn local_millis_of(time: &Value) -> Option<i64> {
    let stated = time.as_array().filter(|stated| (5..=7).contains(&stated.len()))?;
    let mut parts = [0; 7];
    for (part, stated) in parts.iter_mut().zip(stated) {
        *part = stated.as_i64().filter(|number| (0..1_000_000_000).contains(number))?;
    }
    parts[6] /= 1_000_000;
    Some(millis_of(parts))
}

fn parts_of(mut digits: &str) -> [i64; 7] {
    DIGITS.map(|length| {
        let part;
        (part, digits) = digits.split_at(length);
        part.parse().unwrap_or(0)
    })
}

fn millis_of([year, month, day, hour, minute, second, millis]: [i64; 7]) -> i64 {
    let in_day = ((hour * 60 + minute) * 60 + second) * 1000 + millis;
    day_number(year, month, day).saturating_mul(MILLIS_PER_DAY).saturating_add(in_day)
}
