//! Takes Rust's Arrow arrays apart, without a copy.

use arrow_array::RecordBatch;
use arrow_data::ArrayData;
use arrow_schema::DataType as ArrowType;

use super::column::{Column, Form, NANOS, Rows, Unit};

impl From<RecordBatch> for Rows {
    fn from(batch: RecordBatch) -> Self {
        let named = batch.schema_ref().fields().iter().zip(batch.columns());
        Self { length: batch.num_rows(), columns: named.map(|(f, array)| column(f.name(), &array.to_data())).collect() }
    }
}

fn column(name: &str, data: &ArrayData) -> Column {
    let child = |(at, child): (usize, &ArrayData)| {
        let name = if let ArrowType::Struct(fields) = data.data_type() { &**fields[at].name() } else { "" };
        (0, column(name, child).into())
    };
    Column {
        name: name.into(),
        form: form(data.data_type()),
        rows: data.offset()..data.offset() + data.len(),
        validity: data.nulls().map(|nulls| nulls.inner().clone()),
        buffers: data.buffers().to_vec(),
        children: data.child_data().iter().enumerate().map(child).collect(),
    }
}

fn form(data_type: &ArrowType) -> Form {
    use ArrowType::*;
    let size = data_type.primitive_width().unwrap_or(0);
    match data_type {
        Null => Form::Null,
        Boolean => Form::Boolean,
        Int8 | Int16 | Int32 | Int64 => Form::signed(size, Unit::Number(0)),
        UInt8 | UInt16 | UInt32 | UInt64 => Form::Integer { size, signed: false, unit: Unit::Number(0) },
        Float16 | Float32 | Float64 => Form::Float(size),
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) => Form::signed(size, Unit::Number(*scale)),
        Date32 => Form::signed(size, Unit::Days),
        Date64 => Form::signed(size, Unit::Moment(NANOS[1])),
        Timestamp(unit, _) => Form::signed(size, Unit::Moment(NANOS[*unit as usize])),
        Time32(unit) | Time64(unit) => Form::signed(size, Unit::Clock(NANOS[*unit as usize])),
        Utf8 | Binary => Form::Bytes { size: 4, is_text: matches!(data_type, Utf8) },
        LargeUtf8 | LargeBinary => Form::Bytes { size: 8, is_text: matches!(data_type, LargeUtf8) },
        Utf8View | BinaryView => Form::View { is_text: matches!(data_type, Utf8View) },
        FixedSizeBinary(size) => Form::FixedBytes(*size as usize),
        List(_) => Form::List(4),
        LargeList(_) => Form::List(8),
        FixedSizeList(_, length) => Form::FixedList(*length as usize),
        Map(..) => Form::Map,
        Struct(_) => Form::Struct,
        Dictionary(key, _) => {
            Form::Dictionary { size: key.primitive_width().unwrap_or(0), signed: key.is_signed_integer() }
        }
        other => Form::Unsupported(other.to_string().into()),
    }
}
