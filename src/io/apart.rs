//! Keeps a future's code out of its caller's.

use std::pin::Pin;
use std::task::{Context, Poll};

/// Otherwise a whole operation becomes one function, which every step enters, and which V8 then spends longer on
/// optimising than the operation takes.
pub(crate) fn apart<F: Future>(future: F) -> impl Future<Output = F::Output> {
    Apart(Box::pin(future))
}

struct Apart<F>(Pin<Box<F>>);

impl<F: Future> Future for Apart<F> {
    type Output = F::Output;

    #[inline(never)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        self.0.as_mut().poll(context)
    }
}
