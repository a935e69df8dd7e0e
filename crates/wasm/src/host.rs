//! An operation's view of its JavaScript caller.

use std::cell::Cell;
use std::rc::Rc;

use lithify::ops::{Outlet, options_from_json};
use lithify::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use crate::wire::field;

/// What JavaScript leaves between steps.
#[derive(Default)]
pub(crate) struct Inbox {
    /// The answer to the last step's item.
    pub(crate) answer: Cell<JsValue>,
    pub(crate) is_cancelled: Cell<bool>,
}

pub(crate) struct Host {
    /// `Arguments` in `js/core/protocol.ts`.
    pub(crate) arguments: JsValue,
    pub(crate) outlet: Outlet<JsValue>,
    pub(crate) inbox: Rc<Inbox>,
}

impl Host {
    /// An operation that was cancelled before it began ends here, so that a wrong option is reported all the same.
    pub(crate) fn options<T: DeserializeOwned>(&self) -> Result<T> {
        let options = options_from_json(&field(&self.arguments, "options").as_string().unwrap_or_default())?;
        if self.inbox.is_cancelled.get() {
            return Err(Error::new(ErrorKind::Aborted, "the operation was stopped"));
        }
        Ok(options)
    }

    /// What the operation works on, beside its options.
    #[cfg(feature = "data")]
    pub(crate) fn operand(&self) -> JsValue {
        field(&self.arguments, "operand")
    }

    /// Hands out an item, and gives what the caller's `pull` made of it.
    pub(crate) async fn ask(&self, item: JsValue) -> Result<JsValue> {
        self.outlet.send(item).await?;
        Ok(self.inbox.answer.take())
    }
}
