//! Tables without a primary key, whose files are read one after another.

pub(crate) mod order;
