//! Runs futures side by side within one operation.

use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::task::Poll;

use crate::error::Result;

/// Bounds the answers held at once, and the polling that each step repeats.
const MOST_AT_ONCE: usize = 128;

pub(crate) async fn join<A, B>(first: impl Future<Output = A>, second: impl Future<Output = B>) -> (A, B) {
    let (mut first, mut second, mut early) = (pin!(first), pin!(second), None);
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
    let mut running: Vec<(usize, Pin<Box<F>>)> = Vec::new();
    let mut results: Vec<Option<T>> = Vec::new();
    poll_fn(|context| {
        let mut next = 0;
        loop {
            if next == running.len() {
                match (running.len() < MOST_AT_ONCE).then(|| waiting.next()).flatten() {
                    Some(future) => running.push((results.len(), Box::pin(future))),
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
pub(crate) fn out_of_line<'a, T>(future: impl Future<Output = T> + 'a) -> Pin<Box<dyn Future<Output = T> + 'a>> {
    Box::pin(future)
}
