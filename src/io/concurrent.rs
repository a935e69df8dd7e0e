//! Runs futures side by side within one operation.

use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::task::Poll;

/// As an attribute, has a large `async fn` box its own future. Its code then exists once, whoever awaits it.
pub(crate) use async_recursion::async_recursion as compiled_once;

use crate::error::Result;

/// Bounds the answers held at once, and the polling that each step repeats.
const MOST_AT_ONCE: usize = 128;

type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

pub(crate) async fn join<A, B>(first: impl Future<Output = A>, second: impl Future<Output = B>) -> (A, B) {
    let mut first = pin!(first);
    let mut second = pin!(second);
    let mut early = None;
    let first = poll_fn(|context| {
        if early.is_none()
            && let Poll::Ready(value) = second.as_mut().poll(context)
        {
            early = Some(value);
        }
        first.as_mut().poll(context)
    });
    let first = first.await;
    match early {
        Some(second) => (first, second),
        None => (first, second.await),
    }
}

/// The results in order, or the first error. A future is only made once there is room to run it.
pub(crate) async fn try_join<T, F: Future<Output = Result<T>>>(futures: impl IntoIterator<Item = F>) -> Result<Vec<T>> {
    let mut waiting = futures.into_iter().fuse();
    try_join_boxed(&mut || waiting.next().map(out_of_line)).await
}

async fn try_join_boxed<'a, T>(waiting: &mut dyn FnMut() -> Option<Boxed<'a, Result<T>>>) -> Result<Vec<T>> {
    let mut running: Vec<(usize, Boxed<Result<T>>)> = Vec::new();
    let mut results: Vec<Option<T>> = Vec::new();
    poll_fn(|context| {
        let mut next = 0;
        loop {
            if next == running.len() {
                match (running.len() < MOST_AT_ONCE).then(&mut *waiting).flatten() {
                    Some(future) => running.push((results.len(), future)),
                    None if running.is_empty() => return Poll::Ready(Ok(results.drain(..).flatten().collect())),
                    None => return Poll::Pending,
                }
                results.push(None);
            }
            match running[next].1.as_mut().poll(context) {
                Poll::Ready(Ok(value)) => results[running.remove(next).0] = Some(value),
                Poll::Ready(Err(error)) => return Poll::Ready(Err(error)),
                Poll::Pending => next += 1,
            }
        }
    })
    .await
}

/// Keeps a future's code out of its caller's. V8 optimises a caller that is polled often, at a cost that grows with all
/// that was inlined into it, even what never runs. And without a box, each crate and unit of code that awaits an
/// `async fn` gets a copy of it.
pub(crate) fn out_of_line<'a, T>(future: impl Future<Output = T> + 'a) -> Boxed<'a, T> {
    Box::pin(future)
}
