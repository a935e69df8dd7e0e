//! A table's rows in the formats that users take away.

pub(crate) mod arrow;
pub(crate) mod encoder;
pub(crate) mod shapes;
