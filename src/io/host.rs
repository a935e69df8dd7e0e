//! An operation's view of its host: requests, the clock, fresh names and progress.

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};

use bytes::Bytes;
use twox_hash::XxHash64;

use super::guard::{Refusal, confine};
use super::view::View;
use super::{
    Call, CatalogSetting, Entry, HttpRequest, HttpResponse, Intent, Overlap, Phase, Progress, Request, RequestId,
    Response, StoreAccess, Target,
};
use crate::collections::Map;
use crate::error::{Error, Result, ensure, error};
use crate::io::compiled_once;
use crate::spec::jvm::Jvm;

#[derive(Default)]
pub(super) struct Mailbox {
    pub(super) outbox: Vec<Call>,
    /// A slot for each request whose answer is still wanted.
    pub(super) answers: Map<RequestId, Option<Response>>,
    pub(super) unanswered: usize,
    pub(super) now_millis: i64,
    pub(super) progress: Option<Progress>,
    /// The operation paused of its own accord and can go on without any answer.
    pub(super) paused: bool,
    pub(super) cancelled: bool,
    /// Part of the work is committed, so cancelling no longer takes effect.
    must_finish: bool,
    pub(super) intent: Intent,
    /// The addresses of the host's external stores.
    pub(super) external: Vec<String>,
    /// The address of its own store.
    pub(super) address: Option<String>,
    pub(super) catalog: Option<CatalogSetting>,
    /// One for each store that the host has opened.
    pub(super) slots: Vec<Rc<usize>>,
    pub(super) seed: [u8; 16],
    pub(super) overlap: Weak<Overlap>,
    jvm: Jvm,
    requests: u64,
    allowance: Allowance,
    next_id: RequestId,
    draws: u64,
}

/// Where an operation must stop, as if it had been cancelled.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Allowance {
    /// Counted from the operation's beginning.
    pub(crate) requests: Option<u64>,
    pub(crate) until_millis: Option<i64>,
}

/// An operation's way to its host. [`Operation::new`](super::Operation::new) provides it, and the functions of
/// [`ops`](crate::ops) take it.
// Requests leave when they are made, not when they are awaited, so making several first runs them side by side.
#[derive(Clone)]
pub struct Io(pub(super) Rc<RefCell<Mailbox>>, pub(super) Rc<View>);

/// The answer to one request. Dropping it discards the answer but does not recall the request.
pub(crate) struct Reply<T> {
    io: Io,
    id: RequestId,
    path: String,
    interpret: fn(Response) -> Result<T>,
}

impl Io {
    pub(super) fn new() -> Self {
        Self(Rc::default(), Rc::default())
    }

    /// Tells the host what the operation needs of the store. It must come before the first request.
    pub(crate) fn declare(&self, intent: Intent) {
        self.0.borrow_mut().intent = intent;
    }

    pub(crate) fn catalog_setting(&self) -> Option<CatalogSetting> {
        self.0.borrow().catalog.clone()
    }

    /// Fails unless the table's store can serve such work. It is for work that could not be declared.
    pub(crate) fn prepare(&self, intent: Intent) -> Reply<()> {
        // A server's commits need no atomic create.
        let commits = intent == Intent::Commit && self.registration().is_none();
        self.send("", Request::Prepare { commits }, done)
    }

    pub(super) fn open_store(&self, slot: usize, access: StoreAccess) -> Reply<()> {
        self.post("", Target::Opened(slot), Request::Open(access), done)
    }

    pub(crate) fn http(&self, request: HttpRequest) -> Reply<HttpResponse> {
        self.send("", Request::Http(request), |response| match response {
            Response::Http(reply) => Ok(reply),
            other => Err(failure(other)),
        })
    }

    /// The whole file, or `None` if there is none.
    pub(crate) fn try_get(&self, path: &str) -> Reply<Option<Bytes>> {
        self.send(path, Request::Get { path: self.locate(path) }, |response| match response {
            Response::NotFound => Ok(None),
            other => bytes_of(other).map(Some),
        })
    }

    pub(crate) fn get(&self, path: &str) -> Reply<Bytes> {
        self.send(path, Request::Get { path: self.locate(path) }, bytes_of)
    }

    /// Fewer bytes come back if the file ends first.
    pub(crate) fn get_range(&self, path: &str, offset: u64, length: usize) -> Reply<Bytes> {
        match self.overlap() {
            Some(overlap) => overlap.get_range(path, offset, length),
            None => self.request_range(path, offset, length),
        }
    }

    pub(super) fn request_range(&self, path: &str, offset: u64, length: usize) -> Reply<Bytes> {
        self.send(path, Request::GetRange { path: self.locate(path), offset, length }, bytes_of)
    }

    pub(crate) fn size(&self, path: &str) -> Reply<Option<u64>> {
        self.send(path, Request::Size { path: self.locate(path) }, |response| match response {
            Response::Size(size) => Ok(Some(size)),
            Response::NotFound => Ok(None),
            other => Err(failure(other)),
        })
    }

    pub(crate) fn list(&self, path: &str) -> Reply<Vec<Entry>> {
        self.send(path, Request::List { path: self.locate(path) }, |response| match response {
            Response::Entries(entries) => Ok(entries),
            other => Err(failure(other)),
        })
    }

    pub(crate) fn put(&self, path: &str, bytes: Bytes) -> Reply<()> {
        self.send(path, Request::Put { path: self.locate(path), bytes }, done)
    }

    pub(super) fn put_part(&self, path: &str, bytes: Bytes) -> Reply<()> {
        self.send(path, Request::PutPart { path: self.locate(path), bytes }, done)
    }

    pub(super) fn complete(&self, path: &str) -> Reply<()> {
        self.send(path, Request::Complete { path: self.locate(path) }, done)
    }

    /// True if this call made the file; false if it was there already.
    pub(crate) fn create_if_absent(&self, path: &str, bytes: Bytes) -> Reply<bool> {
        self.send(path, Request::CreateIfAbsent { path: self.locate(path), bytes }, |response| match response {
            Response::AlreadyExists => Ok(false),
            other => done(other).map(|()| true),
        })
    }

    pub(crate) fn delete(&self, path: &str) -> Reply<()> {
        self.send(path, Request::Delete { path: self.locate(path) }, done)
    }

    pub(crate) fn delete_folder(&self, path: &str) -> Reply<()> {
        self.send(path, Request::DeleteFolder { path: self.locate(path) }, done)
    }

    pub(crate) fn wait(&self, millis: u32) -> Reply<()> {
        self.send("", Request::Wait { millis }, done)
    }

    /// Removes files, finished or not, that no snapshot names. One that stays is only an orphan, so failures pass.
    #[compiled_once(?Send)]
    pub(crate) async fn discard(&self, paths: &[String]) {
        // Settling would also wait for what is fetched ahead.
        if paths.is_empty() {
            return;
        }
        self.settle().await;
        let allowance = self.allow(Allowance::default());
        for path in paths {
            drop(self.send(path, Request::Abort { path: self.locate(path) }, done));
            drop(self.delete(path));
        }
        self.allow(allowance);
        self.settle().await;
    }

    /// How many requests the operation has made.
    pub(crate) fn requests(&self) -> u64 {
        self.0.borrow().requests
    }

    /// Requests fail once it is used up, and checkpoints once its time is. Gives the allowance that it replaces.
    pub(crate) fn allow(&self, allowance: Allowance) -> Allowance {
        std::mem::replace(&mut self.0.borrow_mut().allowance, allowance)
    }

    /// Runs work that must not be cut off, such as a commit, whatever the allowance. Nothing else may run beside it.
    pub(crate) async fn to_the_end<T>(&self, work: impl Future<Output = T>) -> T {
        let allowance = self.allow(Allowance::default());
        let result = work.await;
        self.allow(allowance);
        result
    }

    pub(crate) fn has_used_up(&self, allowance: Allowance) -> bool {
        allowance.requests.is_some_and(|most| self.requests() >= most) || self.is_past(allowance)
    }

    pub(crate) fn is_past(&self, allowance: Allowance) -> bool {
        allowance.until_millis.is_some_and(|end| self.now_millis() >= end)
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.borrow().cancelled
    }

    pub(crate) fn now_millis(&self) -> i64 {
        self.0.borrow().now_millis
    }

    /// What the user has said of the JVMs that write the table.
    pub(crate) fn jvm(&self) -> Jvm {
        self.0.borrow().jvm.clone()
    }

    pub(crate) fn set_jvm(&self, jvm: Jvm) {
        self.0.borrow_mut().jvm = jvm;
    }

    pub(crate) fn random(&self) -> u64 {
        let mut mailbox = self.0.borrow_mut();
        mailbox.draws += 1;
        XxHash64::oneshot(mailbox.draws, &mailbox.seed)
    }

    /// A version 4 UUID drawn from the operation's seed.
    pub(crate) fn uuid(&self) -> String {
        let high = self.random() & !0xf000 | 0x4000;
        let low = self.random() >> 2 | 1 << 63;
        let hex = format!("{high:016x}{low:016x}");
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }

    pub(crate) fn begin(&self, phase: Phase, total: u64) {
        self.report(Progress { phase, done: 0, total });
    }

    pub(crate) fn report(&self, progress: Progress) {
        self.0.borrow_mut().progress = Some(progress);
    }

    pub(crate) fn progress(&self) -> Option<Progress> {
        self.0.borrow().progress
    }

    pub(crate) fn advance(&self, records: usize) {
        if let Some(progress) = &mut self.0.borrow_mut().progress {
            progress.done += records as u64;
        }
    }

    /// Ends the step, so that the host can report progress or cancel. The only place where cancelling takes effect.
    pub(crate) async fn checkpoint(&self) -> Result<()> {
        self.pause().await;
        let mailbox = self.0.borrow();
        ensure!(!mailbox.cancelled || mailbox.must_finish, Aborted, "the operation was stopped");
        ensure!(!self.is_past(mailbox.allowance), Aborted, "the budget is used up");
        Ok(())
    }

    /// From now on the operation runs to its end, even if it is cancelled.
    pub(crate) fn ignore_cancelling(&self) {
        self.0.borrow_mut().must_finish = true;
    }

    pub(super) async fn pause(&self) {
        let mut resumed = false;
        poll_fn(|_| {
            if std::mem::replace(&mut resumed, true) {
                return Poll::Ready(());
            }
            self.0.borrow_mut().paused = true;
            Poll::Pending
        })
        .await;
    }

    /// Waits until every request has been answered, wanted or not.
    pub(super) async fn settle(&self) {
        poll_fn(|_| if self.0.borrow().unanswered == 0 { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    pub(super) fn overlap(&self) -> Option<Rc<Overlap>> {
        self.0.borrow().overlap.upgrade()
    }

    pub(super) fn answer_at_once(&self, path: &str, bytes: Bytes) -> Reply<Bytes> {
        self.reply(path, Some(Response::Bytes(bytes)), bytes_of)
    }

    /// Every request leaves through here, so that none can pass the guard on paths.
    fn send<T>(&self, path: &str, mut request: Request, interpret: fn(Response) -> Result<T>) -> Reply<T> {
        if self.has_used_up(self.0.borrow().allowance) {
            return self.refuse("", |_| Err(error!(Aborted, "the budget is used up")));
        }
        let target = match request.path_mut().map(|path| confine(path, &self.0.borrow().external)) {
            None | Some(Ok(Target::Table)) => {
                request.path_mut().into_iter().for_each(|path| self.prefix_folder(path));
                self.own_store()
            }
            Some(Ok(target)) => target,
            Some(Err(Refusal::LeavesTable)) => return self.refuse(path, |_| Err(Refusal::LeavesTable.error())),
            Some(Err(Refusal::NoStore)) => return self.refuse(path, |_| Err(Refusal::NoStore.error())),
        };
        self.post(path, target, request, interpret)
    }

    fn post<T>(&self, path: &str, target: Target, request: Request, interpret: fn(Response) -> Result<T>) -> Reply<T> {
        let reply = self.reply(path, None, interpret);
        let mut mailbox = self.0.borrow_mut();
        // An object store needs a request to begin an upload too, which is counted with the one that completes it.
        mailbox.requests += 1 + u64::from(matches!(request, Request::Complete { .. }));
        mailbox.outbox.push(Call { id: reply.id, target, request });
        mailbox.unanswered += 1;
        reply
    }

    fn refuse<T>(&self, path: &str, fail: fn(Response) -> Result<T>) -> Reply<T> {
        self.reply(path, Some(Response::Done), fail)
    }

    fn reply<T>(&self, path: &str, answer: Option<Response>, interpret: fn(Response) -> Result<T>) -> Reply<T> {
        let mut mailbox = self.0.borrow_mut();
        let id = mailbox.next_id;
        mailbox.next_id = id.wrapping_add(1);
        mailbox.answers.insert(id, answer);
        Reply { io: self.clone(), id, path: self.locate(path), interpret }
    }
}

impl<T> Future for Reply<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<T>> {
        let response = self.io.0.borrow_mut().answers.get_mut(&self.id).and_then(Option::take);
        match response.map(self.interpret) {
            None => Poll::Pending,
            Some(Err(error)) if !self.path.is_empty() => Poll::Ready(Err(error.in_file(&self.path))),
            Some(result) => Poll::Ready(result),
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.io.0.borrow_mut().answers.remove(&self.id);
    }
}

fn bytes_of(response: Response) -> Result<Bytes> {
    match response {
        Response::Bytes(bytes) => Ok(bytes),
        Response::NotFound => Err(Error::missing_file()),
        other => Err(failure(other)),
    }
}

fn done(response: Response) -> Result<()> {
    match response {
        Response::Done => Ok(()),
        other => Err(failure(other)),
    }
}

fn failure(response: Response) -> Error {
    match response {
        Response::Failed(cause) => error!(Storage, "{cause}").with_source(cause),
        Response::Unsupported(cause) => error!(Unsupported, "{cause}").with_source(cause),
        _ => error!(Storage, "the store gave the wrong kind of answer"),
    }
}
