//! What the blocking driver needs from storage.

use std::io;

use super::{Entry, HttpRequest, HttpResponse, StoreAccess};

/// The files of one table. Paths are relative to the table's folder, with `/` between folders.
///
/// A write must be durable when it returns, and a reader must never see part of one. A write that returns an error
/// may have happened all the same.
pub trait Store: Send + Sync {
    /// The whole file, or `None` if there is none.
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>>;

    /// As [`get`](Self::get), but it may fail with [`io::ErrorKind::FileTooLarge`] rather than read a file of more
    /// than `most_bytes`. Metadata is read this way. By default the file is read, and refused afterwards.
    fn get_at_most(&self, path: &str, _most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        self.get(path)
    }

    /// Up to `length` bytes from `offset`, fewer only where the file ends; `None` if there is no such file.
    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>>;

    /// The file's size in bytes, or `None` if there is none.
    fn size(&self, path: &str) -> io::Result<Option<u64>>;

    /// What lies directly inside a folder, in any order; nothing if it does not exist. `""` is the table's folder.
    /// A store that cannot list fails with [`io::ErrorKind::Unsupported`].
    fn list(&self, path: &str) -> io::Result<Vec<Entry>>;

    /// Writes a file, replacing any that is there.
    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()>;

    /// Writes a file unless one is there, in one atomic step, and says whether it did. Commits rest on this.
    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool>;

    /// Called before an operation that will commit, so that a store which cannot is refused before the work. It then
    /// fails with [`io::ErrorKind::Unsupported`].
    fn ensure_can_commit(&self) -> io::Result<()> {
        Ok(())
    }

    /// Removes a file. A missing one is no error.
    fn delete(&self, path: &str) -> io::Result<()>;

    /// Removes an empty folder. A missing one is no error. The default suits a store whose folders go with their last
    /// file; in any other, Java would take the folder of a deleted branch for that branch.
    fn delete_folder(&self, _path: &str) -> io::Result<()> {
        Ok(())
    }

    /// How many calls may run at once, each on a thread of its own. By default all run in turn on the caller's.
    fn concurrency(&self) -> usize {
        1
    }

    /// Where the store lies, such as `s3://lake/shop.db/orders`. Iceberg metadata names files by their whole address.
    fn address(&self) -> Option<String> {
        None
    }

    /// The store at another address of the same kind. It is asked only for the folder `iceberg` of the table's warehouse.
    fn at(&self, _address: &str) -> io::Result<Box<dyn Store>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the store cannot reach the folders beside it"))
    }

    /// Begins a file that arrives in parts. With `None`, the default, the parts are gathered in memory for `put`.
    fn upload(&self, _path: &str) -> io::Result<Option<Box<dyn StoreUpload>>> {
        Ok(None)
    }
}

/// A file on its way into a [`Store`]. Dropping it before it is complete abandons it.
pub trait StoreUpload {
    /// Appends a part. All parts but the last are of one size, at least 5 MiB.
    fn write(&mut self, part: &[u8]) -> io::Result<()>;

    /// Makes the file visible and durable.
    fn complete(self: Box<Self>) -> io::Result<()>;
}

/// The way to a REST catalog, and to the stores that hold its tables.
pub trait CatalogHost: Send + Sync {
    /// Sends the request once, and follows no redirect. Any status is a reply; an error means that none came.
    fn send(&self, request: &HttpRequest) -> io::Result<HttpResponse>;

    /// The store whose root is the table's folder. It is called again, with new credentials, before vended ones end.
    fn open_store(&self, access: &StoreAccess) -> io::Result<Box<dyn Store>>;
}
