//! Steps an `async fn` by hand, with no runtime.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::Future;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::{Io, Progress, Request, RequestId, Response};
use crate::error::{Result, error};

/// Work that ends in a `T` and may hand out `Item`s on the way.
///
/// Call [`step`](Self::step), carry out the requests in any order, and pass whatever has been answered to the next
/// step. When it is done, no request is outstanding.
pub(crate) struct Operation<T, Item = Infallible> {
    io: Io,
    item: Rc<Cell<Option<Item>>>,
    future: Option<Pin<Box<dyn Future<Output = Result<T>>>>>,
}

pub(crate) enum Step<T, Item> {
    Running {
        requests: Vec<(RequestId, Request)>,
        item: Option<Item>,
        progress: Option<Progress>,
        /// Stepping again is useless until some request has been answered.
        blocked: bool,
    },
    Done(Result<T>),
}

/// Where an operation hands out its items.
pub(crate) struct Outlet<Item> {
    io: Io,
    item: Rc<Cell<Option<Item>>>,
}

impl<Item> Outlet<Item> {
    /// Returns once the host wants more.
    pub(crate) async fn send(&self, item: Item) -> Result<()> {
        self.item.set(Some(item));
        self.io.checkpoint().await
    }
}

impl<T: 'static, Item: 'static> Operation<T, Item> {
    /// File names come from `seed`, so no two operations on a table may share one.
    pub(crate) fn new<F>(seed: [u8; 16], work: impl FnOnce(Io, Outlet<Item>) -> F + 'static) -> Self
    where
        F: Future<Output = Result<T>> + 'static,
    {
        let io = Io::default();
        io.0.borrow_mut().seed = seed;
        let item = Rc::new(Cell::new(None));
        let outlet = Outlet { io: io.clone(), item: item.clone() };
        let inner = io.clone();
        let future = Box::pin(async move {
            let result = work(inner.clone(), outlet).await;
            inner.settle().await;
            result
        });
        Self { io, item, future: Some(future) }
    }

    pub(crate) fn step(&mut self, now_millis: i64, responses: Vec<(RequestId, Response)>) -> Step<T, Item> {
        let Some(future) = &mut self.future else {
            return Step::Done(Err(error!(Internal, "a finished operation was stepped")));
        };
        {
            let mut mailbox = self.io.0.borrow_mut();
            mailbox.now_millis = now_millis;
            mailbox.paused = false;
            mailbox.unanswered = mailbox.unanswered.saturating_sub(responses.len());
            for (id, response) in responses {
                if let Some(slot) = mailbox.answers.get_mut(&id) {
                    *slot = Some(response);
                }
            }
        }
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            self.future = None;
            return Step::Done(result);
        }
        let mut mailbox = self.io.0.borrow_mut();
        let requests = std::mem::take(&mut mailbox.outbox);
        Step::Running { requests, item: self.item.take(), progress: mailbox.progress, blocked: !mailbox.paused }
    }

    /// Keep stepping afterwards: the operation removes what it wrote, or finishes a commit that has begun.
    pub(crate) fn cancel(&self) {
        self.io.0.borrow_mut().cancelled = true;
    }
}
