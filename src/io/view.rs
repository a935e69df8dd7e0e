//! Which table an [`Io`] works on, and which branch of it. One operation may hold many such views.
//!
//! A branch has its own snapshots, schemas, tags, consumers and changelogs, and shares every other file.

use std::rc::Rc;

use super::{Io, Registration, StoreAccess, Target};
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::spec::paths::{self, MAIN_BRANCH};

#[derive(Clone, Default)]
pub(super) struct View {
    /// The table's folder within its store: nothing, or a path that ends in `/`.
    folder: String,
    /// The slot of a store that the operation has had opened. It is free again once no view holds it.
    slot: Option<Rc<usize>>,
    /// What that store was opened with.
    access: Option<Rc<StoreAccess>>,
    registration: Option<Rc<Registration>>,
    /// `None` for `main`.
    branch: Option<String>,
}

/// What another operation with the same setting needs to reach a view's table and branch.
#[cfg(feature = "data")]
#[derive(Debug, Clone)]
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "only the blocking host maintains on threads"))]
pub(crate) struct TableView {
    /// The table's name, if it lies behind a catalog.
    pub(crate) name: Option<String>,
    pub(crate) folder: String,
    pub(crate) branch: Option<String>,
}

impl Io {
    #[cfg(feature = "data")]
    pub(crate) fn table_view(&self) -> TableView {
        let name = self.1.access.as_ref().map(|access| access.table.clone());
        TableView { name, folder: self.1.folder.clone(), branch: self.1.branch.clone() }
    }

    /// The same operation's view of a branch: requests for a branch's own files go to that branch's folder.
    pub(crate) fn on_branch(&self, name: &str) -> Result<Self> {
        let is_name = !name.trim().is_empty() && !name.contains(['/', '\\', '\0']);
        ensure!(is_name, InvalidInput, "{name:?} is not a branch's name");
        Ok(self.viewing(View { branch: (name != MAIN_BRANCH).then(|| name.into()), ..(*self.1).clone() }))
    }

    /// The view of a table that lies in a folder of this one's store. `folder` is empty or ends in `/`.
    pub(crate) fn in_folder(&self, folder: &str) -> Self {
        self.viewing(View { folder: format!("{}{folder}", self.1.folder), ..(*self.1).clone() })
    }

    /// The view of a table in a store that the host opens now. Without a registration, its files alone count.
    pub(crate) async fn in_store(&self, access: StoreAccess, registration: Option<Registration>) -> Result<Self> {
        let slot = self.free_slot();
        self.open_store(*slot, access.clone()).await?;
        let registration = registration.map(Rc::new);
        let branch = self.1.branch.clone();
        Ok(self.viewing(View {
            folder: String::new(),
            slot: Some(slot),
            access: Some(access.into()),
            registration,
            branch,
        }))
    }

    /// Where the table lies, if the host or a catalog has said so.
    pub(crate) fn address(&self) -> Option<String> {
        let root = self.1.access.as_ref().map(|access| access.address.clone()).or(self.0.borrow().address.clone())?;
        Some(format!("{}/{}", root.trim_end_matches('/'), self.1.folder).trim_end_matches('/').into())
    }

    /// The view of another folder of the table's warehouse. `path_for` gets the names of the database's folder and of the
    /// table's. `None` if it gives none, or the host has not said where the table lies.
    pub(crate) async fn in_warehouse(&self, path_for: fn(&str, &str) -> Option<String>) -> Result<Option<Self>> {
        if let Some(folder) = beside(&self.1.folder, path_for) {
            return Ok(Some(self.viewing(View { folder: format!("{folder}/"), ..(*self.1).clone() })));
        }
        let Some(address) = self.address().and_then(|address| beside(&address, path_for)) else { return Ok(None) };
        let access = StoreAccess { address, ..self.1.access.as_deref().cloned().unwrap_or_default() };
        self.in_store(access, None).await.map(Some)
    }

    /// `None` for `main`.
    pub(crate) fn branch(&self) -> Option<&str> {
        self.1.branch.as_deref()
    }

    /// The table's entry in the catalog that commits for it.
    pub(crate) fn registration(&self) -> Option<&Registration> {
        self.1.registration.as_deref()
    }

    /// Where a path lies, relative to the table.
    pub(crate) fn locate(&self, path: &str) -> String {
        self.branch().map_or_else(|| path.into(), |name| paths::on_branch(name, path))
    }

    /// Makes an error name a branch's file where it lies. A file in the caller's input is left as it is.
    pub(crate) fn with_file_located(&self, cause: Error) -> Error {
        match cause.file().filter(|_| cause.kind() != ErrorKind::InvalidInput).map(|file| self.locate(file)) {
            Some(file) => cause.with_file(Some(file)),
            None => cause,
        }
    }

    pub(super) fn own_store(&self) -> Target {
        self.1.slot.as_deref().map_or(Target::Table, |slot| Target::Opened(*slot))
    }

    /// Turns a path within the table into one within its store.
    pub(super) fn prefix_folder(&self, path: &mut String) {
        let folder = &self.1.folder;
        path.insert_str(0, if path.is_empty() { folder.trim_end_matches('/') } else { folder });
    }

    /// Slots are used again, so that a host holds no more stores than there are tables at work.
    fn free_slot(&self) -> Rc<usize> {
        let slots = &mut self.0.borrow_mut().slots;
        let free = slots.iter().position(|slot| Rc::strong_count(slot) == 1).unwrap_or_else(|| {
            slots.push(Rc::new(slots.len()));
            slots.len() - 1
        });
        slots[free].clone()
    }

    fn viewing(&self, view: View) -> Self {
        Self(self.0.clone(), Rc::new(view))
    }
}

/// The folder or address of another place in the warehouse of the table at `place`. `path_for` is as for [`Io::in_warehouse`].
pub(crate) fn beside(place: &str, path_for: fn(&str, &str) -> Option<String>) -> Option<String> {
    let mut names = place.trim_end_matches('/').rsplitn(3, '/');
    let table = names.next()?;
    let database = names.next()?;
    let path = path_for(database, table)?;
    Some(names.next().map_or_else(|| path.clone(), |warehouse| format!("{warehouse}/{path}")))
}
