//! Threads that carry out requests side by side, for stores that are far away.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use crate::io::{RequestId, Response};

type Work = Box<dyn FnOnce() -> Response + Send>;
type Answer = (RequestId, Response);

/// It starts threads as they are needed. They end once it is dropped and their work is done.
pub(super) struct Pool {
    queue: Sender<(RequestId, Work)>,
    queued: Arc<Mutex<Receiver<(RequestId, Work)>>>,
    answer: Sender<Answer>,
    answers: Receiver<Answer>,
    threads: usize,
    unanswered: usize,
}

impl Default for Pool {
    fn default() -> Self {
        let (queue, queued) = channel();
        let (answer, answers) = channel();
        Self { queue, queued: Arc::new(Mutex::new(queued)), answer, answers, threads: 0, unanswered: 0 }
    }
}

impl Pool {
    pub(super) fn submit(&mut self, most_threads: usize, id: RequestId, work: Work) -> io::Result<()> {
        if self.unanswered >= self.threads && self.threads < most_threads {
            self.start_thread()?;
        }
        self.unanswered += 1;
        self.queue.send((id, work)).map_err(|_| io::Error::other("the queue of requests is closed"))
    }

    /// The answers that have arrived. If it `waits`, there is at least one, unless none is to come.
    pub(super) fn take_answers(&mut self, waits: bool) -> Vec<Answer> {
        let first = (waits && self.unanswered > 0).then(|| self.answers.recv().ok()).flatten();
        let answers = Vec::from_iter(first.into_iter().chain(self.answers.try_iter()));
        self.unanswered -= answers.len();
        answers
    }

    fn start_thread(&mut self) -> io::Result<()> {
        let queued = self.queued.clone();
        let answer = self.answer.clone();
        let next = move || queued.lock().unwrap_or_else(PoisonError::into_inner).recv();
        std::thread::Builder::new().spawn(move || {
            while let Ok((id, work)) = next() {
                // A request without an answer would hold its operation up for ever.
                let response = catch_unwind(AssertUnwindSafe(work));
                drop(answer.send((id, response.unwrap_or_else(|_| Response::Failed("the store panicked".into())))));
            }
        })?;
        self.threads += 1;
        Ok(())
    }
}
