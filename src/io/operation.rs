//! Steps an `async fn` by hand, with no runtime.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::Future;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::{Call, Intent, Io, Progress, RequestId, Response, Setting};
use crate::error::{Result, error};
use crate::spec::jvm::Jvm;

/// Work that ends in a `T` and may hand out `Item`s on the way. The [module](crate::ops) shows how to drive it.
///
/// It stays on the thread that made it. Dropping it early is safe for the table, but may leave orphans.
pub struct Operation<'a, T, Item = Infallible> {
    io: Io,
    item: Rc<Cell<Option<Item>>>,
    future: Option<Pin<Box<dyn Future<Output = Result<T>> + 'a>>>,
}

/// What one [`Operation::step`] came to.
#[derive(Debug)]
#[must_use]
pub enum Step<T, Item> {
    /// There is more to do.
    Running {
        /// New requests, each of which must be answered exactly once.
        requests: Vec<Call>,
        /// What the work has handed to its [`Outlet`].
        item: Option<Item>,
        /// How far it has come, once it has begun a phase.
        progress: Option<Progress>,
        /// Stepping again is useless until some request has been answered.
        blocked: bool,
    },
    /// The operation has ended, and no request is outstanding.
    Done(Result<T>),
}

/// Where work hands items to whoever steps it.
pub struct Outlet<Item> {
    io: Io,
    item: Rc<Cell<Option<Item>>>,
}

impl<Item> Outlet<Item> {
    /// Ends the step with this item, and returns in the next. Fails if the operation has been cancelled.
    pub async fn send(&self, item: Item) -> Result<()> {
        self.item.set(Some(item));
        self.io.checkpoint().await
    }

    /// As [`send`](Self::send), for what must get through while a cancelled operation cleans up.
    pub async fn send_even_if_cancelled(&self, item: Item) {
        self.item.set(Some(item));
        self.io.pause().await;
    }
}

impl<'a, T: 'a, Item: 'a> Operation<'a, T, Item> {
    /// Wraps `work`, which calls functions of [`ops`](crate::ops). Nothing happens before the first step.
    ///
    /// `work` gets no waker, so it must await only those functions and its outlet. File names come from `seed`, so it
    /// must be random: no two operations on a table may share one.
    pub fn new(setting: Setting, seed: [u8; 16], work: impl AsyncFnOnce(&Io, Outlet<Item>) -> Result<T> + 'a) -> Self {
        let root = Io::new();
        root.0.borrow_mut().seed = seed;
        root.0.borrow_mut().external = setting.external;
        root.0.borrow_mut().address = setting.address;
        root.0.borrow_mut().catalog = setting.catalog;
        let item = Rc::new(Cell::new(None));
        let outlet = Outlet { io: root.clone(), item: item.clone() };
        let io = root.clone();
        let future = Box::pin(async move {
            io.set_jvm(Jvm::named(setting.time_zone.as_deref(), setting.jdk)?);
            let io = io.on_branch(setting.branch.as_deref().unwrap_or("main"))?;
            let result = work(&io, outlet).await;
            io.settle().await;
            result.map_err(|cause| io.with_file_located(cause))
        });
        Self { io: root, item, future: Some(future) }
    }

    /// Takes the responses that have arrived since the last step, in any order, and does a bounded amount of work.
    /// `now_millis` is the time since 1970.
    pub fn step(&mut self, now_millis: i64, responses: Vec<(RequestId, Response)>) -> Step<T, Item> {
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
        if !mailbox.paused && mailbox.unanswered == 0 {
            return Step::Done(Err(error!(Internal, "the operation waits for something other than a request")));
        }
        let requests = std::mem::take(&mut mailbox.outbox);
        Step::Running { requests, item: self.item.take(), progress: mailbox.progress, blocked: !mailbox.paused }
    }

    /// What the operation needs of the store. It is known after the first step, so that a host can refuse a store
    /// that cannot serve it before carrying out any request.
    pub fn intent(&self) -> Intent {
        self.io.0.borrow().intent
    }

    /// Asks it to stop. Keep stepping afterwards: it removes what it wrote, or finishes a commit that has begun.
    pub fn cancel(&self) {
        self.io.0.borrow_mut().cancelled = true;
    }
}
