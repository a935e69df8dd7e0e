//! The schema of Arrow IPC.

use std::rc::Rc;

use crate::error::{Result, ensure, error};
use crate::input::column::{Form, NANOS, Unit, unsupported};
use crate::spec::cursor::to_size;
use crate::spec::flatbuffer::Table;

const MOST_DEPTH: usize = 64;
/// Fields may share their bytes, so a small header could hold any number of them.
const MOST_EXPANSION: usize = 16;

pub(super) struct Field {
    pub(super) name: Rc<str>,
    pub(super) form: Form,
    /// The id of the dictionary that holds its values, and the form of its keys.
    pub(super) dictionary: Option<(i64, Form)>,
    pub(super) children: Vec<Field>,
}

pub(super) fn read(schema: Table, header_bytes: usize) -> Result<Vec<Field>> {
    ensure!(schema.number(0, 2, 0)? == 0, Unsupported, "big-endian Arrow data is not supported");
    let fields = fields(schema.tables(1)?, 0, &mut header_bytes.saturating_mul(MOST_EXPANSION))?;
    ensure_finite(&fields, &fields).map(|()| fields)
}

/// Fields that share a dictionary must be equally deep, or dictionaries could hold each other without end.
fn ensure_finite(some: &[Field], all: &[Field]) -> Result<()> {
    fn depth(field: &Field) -> usize {
        field.children.iter().map(|child| 1 + depth(child)).max().unwrap_or(0)
    }
    for field in some {
        let first_user = field.dictionary.as_ref().and_then(|(id, _)| user_of(all, *id));
        ensure!(first_user.is_none_or(|user| depth(user) == depth(field)), Corrupt, "a dictionary has two types");
        ensure_finite(&field.children, all)?;
    }
    Ok(())
}

/// The field whose values that dictionary holds.
pub(super) fn user_of(fields: &[Field], id: i64) -> Option<&Field> {
    fields.iter().find_map(|field| match field.dictionary {
        Some((own, _)) if own == id => Some(field),
        _ => user_of(&field.children, id),
    })
}

fn fields(stored: Vec<Table>, depth: usize, room: &mut usize) -> Result<Vec<Field>> {
    let mut all = Vec::new();
    for field in stored {
        ensure!(depth <= MOST_DEPTH, Unsupported, "Arrow types nested this deep are not supported");
        let name = str::from_utf8(field.items(0, 1)?).map_err(|_| error!(Corrupt, "a name is not valid UTF-8"))?;
        *room = room.checked_sub(size_of::<Field>() + name.len()).ok_or_else(|| error!(Corrupt, "fields repeat"))?;
        let form = form(field.number(2, 1, 0)?, field.table(3)?.unwrap_or_default());
        all.push(Field {
            name: name.into(),
            form: form.map_err(|cause| cause.in_column(name))?,
            dictionary: field.table(4)?.map(dictionary).transpose()?,
            children: fields(field.tables(5)?, depth + 1, room)?,
        });
    }
    Ok(all)
}

fn dictionary(encoding: Table) -> Result<(i64, Form)> {
    let (size, signed) = encoding.table(1)?.map_or(Ok((4, true)), integer)?;
    Ok((encoding.number(0, 8, 0)?, Form::Dictionary { size, signed }))
}

fn integer(details: Table) -> Result<(usize, bool)> {
    Ok((size_among(details.number(0, 4, 0)?, &[8, 16, 32, 64])?, details.number(1, 1, 0)? != 0))
}

fn size_among(bits: i64, known: &[i64]) -> Result<usize> {
    ensure!(known.contains(&bits), Corrupt, "a type has {bits} bits");
    Ok(bits as usize / 8)
}

fn form(code: i64, details: Table) -> Result<Form> {
    let nanos = |default| {
        let unit = to_size(details.number(0, 2, default)?)?;
        NANOS.get(unit).copied().ok_or_else(|| error!(Corrupt, "{unit} is not a unit of time"))
    };
    Ok(match code {
        1 => Form::Null,
        2 => integer(details).map(|(size, signed)| Form::Integer { size, signed, unit: Unit::Number(0) })?,
        3 => Form::Float(size_among(16 << (details.number(0, 2, 0)? & 7), &[16, 32, 64])?),
        4 | 5 => Form::Bytes { size: 4, is_text: code == 5 },
        6 => Form::Boolean,
        7 => match (details.number(2, 4, 128)?, i8::try_from(details.number(1, 4, 0)?)) {
            (256, _) => Form::Unsupported("Decimal256".into()),
            (bits, Ok(scale)) => Form::signed(size_among(bits, &[32, 64, 128])?, Unit::Number(scale)),
            (_, Err(_)) => return Err(error!(Corrupt, "a decimal's scale is out of range")),
        },
        8 if details.number(0, 2, 1)? == 0 => Form::signed(4, Unit::Days),
        8 => Form::signed(8, Unit::Moment(NANOS[1])),
        9 => Form::signed(size_among(details.number(1, 4, 32)?, &[32, 64])?, Unit::Clock(nanos(1)?)),
        10 => Form::signed(8, Unit::Moment(nanos(0)?)),
        11 => Form::Unsupported("Interval".into()),
        12 => Form::List(4),
        13 => Form::Struct,
        14 => return Err(unsupported("Union")),
        15 => Form::FixedBytes(to_size(details.number(0, 4, 0)?)?),
        16 => Form::FixedList(to_size(details.number(0, 4, 0)?)?),
        17 => Form::Map,
        18 => Form::Unsupported("Duration".into()),
        19 | 20 => Form::Bytes { size: 8, is_text: code == 20 },
        21 => Form::List(8),
        22 => return Err(unsupported("RunEndEncoded")),
        23 | 24 => Form::View { is_text: code == 24 },
        25 | 26 => return Err(unsupported("ListView")),
        _ => return Err(error!(Corrupt, "{code} is not a type")),
    })
}
