//! Writes a file of any size a part at a time.

use super::{Io, Reply};
use crate::error::Result;

/// The least that S3 and R2 accept.
pub(crate) const PART_BYTES: usize = 5 << 20;

pub(crate) struct Upload {
    io: Io,
    path: String,
    part: Vec<u8>,
    previous_part: Option<Reply<()>>,
    size: u64,
}

impl Upload {
    pub(crate) fn new(io: &Io, path: &str) -> Self {
        Self { io: io.clone(), path: path.into(), part: Vec::new(), previous_part: None, size: 0 }
    }

    pub(crate) async fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.size += bytes.len() as u64;
        while self.part.len() + bytes.len() > PART_BYTES {
            let (head, rest) = bytes.split_at(PART_BYTES - self.part.len());
            self.part.reserve_exact(head.len());
            self.part.extend_from_slice(head);
            self.send_part().await?;
            // The host takes the part first, so that the core never holds two.
            self.io.pause().await;
            self.part.reserve_exact(PART_BYTES);
            bytes = rest;
        }
        let room = (self.part.len() + bytes.len()).next_power_of_two().min(PART_BYTES);
        self.part.reserve_exact(room - self.part.len());
        self.part.extend_from_slice(bytes);
        Ok(())
    }

    /// Returns the file's size once the store holds all of it.
    pub(crate) async fn finish(mut self) -> Result<u64> {
        if self.previous_part.is_none() {
            match self.io.overlap() {
                Some(overlap) => overlap.put(&self.path, self.part.into()).await?,
                None => self.io.put(&self.path, self.part.into()).await?,
            }
        } else {
            self.send_part().await?;
            self.await_previous_part().await?;
            self.io.complete(&self.path).await?;
        }
        Ok(self.size)
    }

    async fn send_part(&mut self) -> Result<()> {
        self.await_previous_part().await?;
        self.previous_part = Some(self.io.put_part(&self.path, std::mem::take(&mut self.part).into()));
        Ok(())
    }

    async fn await_previous_part(&mut self) -> Result<()> {
        match self.previous_part.take() {
            Some(reply) => reply.await,
            None => Ok(()),
        }
    }
}
