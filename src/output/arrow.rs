//! Rows as an Arrow IPC stream.

use arrow_array::ArrayRef;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;

use crate::column::export::{arrow_schema_of, record_batch};
use crate::error::{Error, Result, error};
use crate::spec::types::Field;

pub(crate) struct ArrowStream<'a> {
    fields: &'a [Field],
    writer: StreamWriter<Vec<u8>>,
}

impl<'a> ArrowStream<'a> {
    pub(crate) fn new(fields: &'a [Field]) -> Result<Self> {
        let schema = arrow_schema_of(fields)?;
        Ok(Self { fields, writer: StreamWriter::try_new(Vec::new(), &schema).map_err(unwritable)? })
    }

    /// The stream's next bytes. The first begin with the schema.
    pub(crate) fn encode(&mut self, columns: &[ArrayRef]) -> Result<Vec<u8>> {
        self.writer.write(&record_batch(self.fields, columns)?).map_err(unwritable)?;
        Ok(std::mem::take(self.writer.get_mut()))
    }

    /// The stream's last bytes.
    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        self.writer.into_inner().map_err(unwritable)
    }

    /// A whole stream that holds one batch.
    pub(crate) fn of_batch(fields: &'a [Field], columns: &[ArrayRef]) -> Result<Vec<u8>> {
        let mut stream = Self::new(fields)?;
        let mut bytes = stream.encode(columns)?;
        bytes.extend(stream.finish()?);
        Ok(bytes)
    }
}

fn unwritable(cause: ArrowError) -> Error {
    error!(Internal, "cannot write Arrow IPC: {cause}")
}
