//! What the files of one merge share.

use std::cell::RefCell;
use std::rc::Rc;

use super::MemoryBudget;
use super::names::NameMatch;
use crate::error::Result;
use crate::io::Io;
use crate::predicate::Predicate;
use crate::spec::codec::undecodable;

#[derive(Clone)]
pub(crate) struct ReadContext {
    pub(crate) io: Io,
    pub(crate) memory: MemoryBudget,
    pub(crate) bytes_per_file: usize,
    /// `None` where every record is read whole.
    pub(crate) pushdown: Option<Rc<Pushdown>>,
    pub(super) names: NameMatch,
    /// One decompressor serves all the columns, since it costs as much as a page.
    zstd: Rc<RefCell<Option<zstd::bulk::Decompressor<'static>>>>,
}

/// What a scan needs of each file.
pub(crate) struct Pushdown {
    /// The positions of the columns to decode.
    pub(crate) columns: Vec<usize>,
    /// Whether the merge looks at the other columns too. They must then be nulls of their own types.
    pub(crate) folds_columns: bool,
    /// Records that do not match it may be left out.
    pub(crate) predicate: Option<Rc<Predicate>>,
}

impl ReadContext {
    pub(crate) fn predicate(&self) -> Option<&Rc<Predicate>> {
        self.pushdown.as_ref()?.predicate.as_ref()
    }

    pub(crate) fn narrowed(self, pushdown: Pushdown) -> Self {
        Self { pushdown: Some(Rc::new(pushdown)), ..self }
    }

    pub(crate) fn new(io: &Io, memory: &MemoryBudget, open_files: usize) -> Self {
        let bytes_per_file = memory.bytes_per_file(open_files);
        Self {
            io: io.clone(),
            memory: memory.clone(),
            bytes_per_file,
            pushdown: None,
            names: NameMatch::Exact,
            zstd: Rc::default(),
        }
    }

    pub(super) fn matching(&self, names: NameMatch) -> Self {
        Self { names, ..self.clone() }
    }

    pub(super) fn unzstd(&self, stored: &[u8], limit: usize) -> Result<Vec<u8>> {
        self.zstd.borrow_mut().get_or_insert_default().decompress(stored, limit).map_err(|e| undecodable("zstd", e))
    }
}
