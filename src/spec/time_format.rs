//! Reads a local time as Java's `DateTimeFormatter` does, for the patterns that name a partition's time.

use super::calendar::{MILLIS_PER_DAY, MILLIS_PER_HOUR, MONTH_NAMES, day_number};

const MOST_DIGITS: usize = 19;
const LAST_YEAR: i64 = 999_999_999;

#[derive(Debug, Clone)]
pub(crate) struct TimeFormat {
    parts: Vec<Part>,
    /// Whether a field out of range counts on into the next, so that 31 February is in March.
    is_lenient: bool,
}

#[derive(Debug, Clone)]
enum Part {
    Literal(char),
    Number(Number),
    /// One of these words, which stand for the values from 1 on.
    Word(Field, &'static [&'static str]),
    Optional(Vec<Part>),
}

#[derive(Debug, Clone, Copy)]
struct Number {
    field: Field,
    least_digits: usize,
    most_digits: usize,
    /// The digits that it leaves to the numbers of fixed width that follow at once, as the year does in `yyyyMMdd`.
    spared_digits: usize,
    /// Java wants a plus before a year with more digits than its pattern has.
    is_padded: bool,
    /// Two digits of a year count from 2000.
    base: i64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Field {
    Year,
    /// The same, but it has no year 0.
    YearOfEra,
    /// `Y`, which gives no date without a week. It is read so that such partitions are kept, as in Java.
    WeekBasedYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    /// From 1 to 12.
    ClockHour,
    HalfDay,
    Minute,
    Second,
    /// The digits after a second's point, as milliseconds.
    Fraction,
}

type Values = Vec<(Field, i64)>;

impl TimeFormat {
    /// Paimon's own: a date, and optionally a time with seconds.
    pub(crate) fn paimons_default() -> Self {
        use Field::*;
        let number = |field, most_digits| Part::Number(Number { most_digits, ..Number::fixed(field, 1) });
        let fraction = Part::Optional(vec![Part::Literal('.'), number(Fraction, 9)]);
        let [space, colon, dash] = [' ', ':', '-'].map(Part::Literal);
        let time = vec![space, number(Hour, 2), colon.clone(), number(Minute, 2), colon, number(Second, 2), fraction];
        let parts = vec![number(Year, 10), dash.clone(), number(Month, 2), dash, number(Day, 2), Part::Optional(time)];
        Self { parts, is_lenient: true }
    }

    /// `None` if the pattern is not valid, or has a letter that is not implemented.
    pub(crate) fn of_pattern(pattern: &str) -> Option<Self> {
        // Each open bracket has its own parts.
        let mut open = vec![Vec::new()];
        let mut chars = pattern.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '[' if open.len() < 10 => open.push(Vec::new()),
                ']' => close_section(&mut open)?,
                '\'' if chars.next_if_eq(&'\'').is_some() => open.last_mut()?.push(Part::Literal(c)),
                '\'' => loop {
                    let quoted = chars.next()?;
                    if quoted == '\'' && chars.next_if_eq(&'\'').is_none() {
                        break;
                    }
                    open.last_mut()?.push(Part::Literal(quoted));
                },
                '[' | '{' | '}' | '#' => return None,
                _ if c.is_ascii_alphabetic() => {
                    let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                    append(open.last_mut()?, Part::of_letter(c, count)?);
                }
                _ => open.last_mut()?.push(Part::Literal(c)),
            }
        }
        while open.len() > 1 {
            close_section(&mut open)?;
        }
        Some(Self { parts: open.pop()?, is_lenient: false })
    }

    /// Milliseconds since 1970 on the wall clock. Text that gives a date but no time gives that day's midnight.
    pub(crate) fn parse(&self, mut text: &str) -> Option<i64> {
        let mut values = Values::new();
        read_all(&self.parts, &mut text, &mut values).filter(|()| text.is_empty())?;
        let value = |field| values.iter().find(|(known, _)| *known == field).map(|(_, value)| *value);
        let day = self.resolve_day(&value)?;
        let time = self.resolve_time(&value)?;
        Some(day.saturating_mul(MILLIS_PER_DAY).saturating_add(time))
    }

    fn resolve_day(&self, value: &dyn Fn(Field) -> Option<i64>) -> Option<i64> {
        let year = value(Field::Year)
            .or(value(Field::YearOfEra).filter(|year| *year > 0))
            .filter(|year| *year <= LAST_YEAR)?;
        let month = value(Field::Month);
        let day = value(Field::Day);
        if self.is_lenient {
            return Some(day_number(year, month?, day?));
        }
        let in_year = value(Field::DayOfYear).map(|day| day_number(year, 1, day.min(367)));
        let found = match month.zip(day) {
            // A day past the month's end is its last.
            Some((month @ 1..=12, day @ 1..=31)) => day_number(year, month, day).min(day_number(year, month + 1, 0)),
            Some(_) => return None,
            None => in_year.filter(|found| (day_number(year, 1, 1)..day_number(year + 1, 1, 1)).contains(found))?,
        };
        // Java checks the date against the fields that it did not need.
        let own_month = (1..=12).rfind(|month| day_number(year, *month, 1) <= found)?;
        let agrees = in_year.is_none_or(|other| other == found)
            && month.is_none_or(|month| month == own_month)
            && (month.is_some() || day.is_none_or(|day| day == found - day_number(year, own_month, 0)));
        (agrees && value(Field::YearOfEra).is_none_or(|other| other == year) && value(Field::WeekBasedYear).is_none())
            .then_some(found)
    }

    fn resolve_time(&self, value: &dyn Fn(Field) -> Option<i64>) -> Option<i64> {
        let clock_hour = value(Field::ClockHour);
        if clock_hour > Some(12) {
            return None;
        }
        let of_half_day = clock_hour.zip(value(Field::HalfDay)).map(|(hour, half)| hour % 12 + 12 * (half - 1));
        let [minute, second, millis] = [Field::Minute, Field::Second, Field::Fraction].map(value);
        // Java finds no time where a larger unit is missing.
        let has_gap = minute.is_none() && second.is_some() || second.is_none() && millis.is_some();
        let Some(hour) = value(Field::Hour).or(of_half_day).filter(|_| !has_gap) else { return Some(0) };
        let [minute, second, millis] = [minute, second, millis].map(|part| part.unwrap_or(0));
        let is_in_range =
            (hour < 24 || hour == 24 && minute == 0 && second == 0 && millis == 0) && minute < 60 && second < 60;
        (self.is_lenient || is_in_range).then(|| hour * MILLIS_PER_HOUR + (minute * 60 + second) * 1000 + millis)
    }
}

impl Part {
    fn of_letter(letter: char, count: usize) -> Option<Self> {
        let field = match letter {
            'M' if count == 3 => return Some(Self::Word(Field::Month, &MONTH_NAMES)),
            'a' if count == 1 => return Some(Self::Word(Field::HalfDay, &["AM", "PM"])),
            'y' => Field::YearOfEra,
            'u' => Field::Year,
            'Y' => Field::WeekBasedYear,
            'M' => Field::Month,
            'd' => Field::Day,
            'D' => Field::DayOfYear,
            'H' => Field::Hour,
            'h' => Field::ClockHour,
            'm' => Field::Minute,
            's' => Field::Second,
            'S' => Field::Fraction,
            _ => return None,
        };
        let fixed = Number::fixed(field, count);
        Some(Self::Number(match (field, count) {
            (Field::Fraction, ..=9) | (Field::DayOfYear, 3) => fixed,
            (Field::Year | Field::YearOfEra | Field::WeekBasedYear, 2) => Number { base: 2000, ..fixed },
            (Field::Year | Field::YearOfEra | Field::WeekBasedYear, ..=9) => {
                Number { most_digits: MOST_DIGITS, is_padded: count > 3, ..fixed }
            }
            (Field::DayOfYear, 2) => Number { most_digits: 3, ..fixed },
            (_, 1) => Number { most_digits: MOST_DIGITS, ..fixed },
            (_, 2) => fixed,
            _ => return None,
        }))
    }
}

impl Number {
    fn fixed(field: Field, digits: usize) -> Self {
        Self { field, least_digits: digits, most_digits: digits, spared_digits: 0, is_padded: false, base: 0 }
    }

    fn is_fixed(&self) -> bool {
        self.least_digits == self.most_digits
    }

    fn read(self, text: &mut &str) -> Option<i64> {
        let found = text.bytes().take(self.most_digits + self.spared_digits).take_while(u8::is_ascii_digit).count();
        let length = found.saturating_sub(self.spared_digits).max(self.least_digits);
        if length > found || self.is_padded && length > self.least_digits {
            return None;
        }
        let digits;
        (digits, *text) = text.split_at(length);
        match self.field {
            Field::Fraction => format!("{digits}00")[..3].parse().ok(),
            _ => digits.parse::<i64>().ok().map(|number| number + self.base),
        }
    }
}

/// A number of fixed width takes its digits from the nearest number of variable width that it adjoins. Once another of
/// variable width has followed, the earlier one spares none.
fn append(parts: &mut Vec<Part>, part: Part) {
    let mut adjoining =
        parts.iter_mut().rev().map_while(|part| if let Part::Number(one) = part { Some(one) } else { None });
    if let (Part::Number(new), Some(earlier)) = (&part, adjoining.find(|number| !number.is_fixed())) {
        earlier.spared_digits = if new.is_fixed() { earlier.spared_digits + new.most_digits } else { 0 };
    }
    parts.push(part);
}

fn close_section(open: &mut Vec<Vec<Part>>) -> Option<()> {
    let section = open.pop()?;
    open.last_mut().map(|outer| outer.push(Part::Optional(section)))
}

fn read_all(parts: &[Part], text: &mut &str, values: &mut Values) -> Option<()> {
    for part in parts {
        let (field, value) = match part {
            Part::Literal(expected) => {
                *text = text.strip_prefix(*expected)?;
                continue;
            }
            Part::Optional(inner) => {
                let text_before = *text;
                let values_before = values.len();
                if read_all(inner, text, values).is_none() {
                    *text = text_before;
                    values.truncate(values_before);
                }
                continue;
            }
            Part::Number(number) => (number.field, number.read(text)?),
            Part::Word(field, words) => {
                let index = words.iter().position(|word| text.starts_with(word))?;
                *text = &text[words[index].len()..];
                (*field, index as i64 + 1)
            }
        };
        if values.iter().any(|(known, earlier)| *known == field && *earlier != value) {
            return None;
        }
        values.push((field, value));
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Each line has a pattern, or null for Paimon's own, and the texts that Java reads by it. It fails on the others.
    #[test]
    fn every_text_is_read_as_java_reads_it() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/partition-times.jsonl");
        let lines = std::fs::read_to_string(path).unwrap();
        let mut lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let texts = lines.next().unwrap();
        let mut wrong = Vec::new();
        let mut readings = 0;
        for case in lines {
            let pattern = case["formatter"].as_str();
            let format = pattern.map_or(Some(TimeFormat::paimons_default()), TimeFormat::of_pattern).unwrap();
            for text in texts.as_array().unwrap().iter().map(|text| text.as_str().unwrap()) {
                let found = format.parse(text);
                let expected = case["millis"][text].as_i64();
                wrong.extend(
                    (found != expected).then(|| format!("{text:?} by {pattern:?}: {found:?}, not {expected:?}")),
                );
                readings += usize::from(expected.is_some());
            }
        }
        assert_eq!(wrong, [""; 0]);
        assert!(readings > 150, "{readings}");
    }

    #[test]
    fn a_pattern_that_is_invalid_or_not_implemented_gives_no_format() {
        for pattern in ["yyyy-ww", "MMMM", "yyyy-MM-ddXXX", "ddd", "yyyy'T", "yyyy]", "yyyy#"] {
            assert!(TimeFormat::of_pattern(pattern).is_none(), "{pattern}");
        }
    }
}
