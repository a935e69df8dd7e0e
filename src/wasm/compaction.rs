//! Compactions, whole or in stages, and messages in both their forms.

use js_sys::Uint8Array;
use serde::Deserialize;
use wasm_bindgen::JsValue;

use super::job::Inlet;
use super::planning::Planning;
use super::wire::{object, to_js};
use crate::compact::{Compaction, RunOptions};
use crate::error::Result;
use crate::io::{Io, Outlet};
use crate::message::CommitMessage;
use crate::plan::CompactionPlan;
use crate::table::load::Detail;

/// Plans and messages cross as JSON text.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompactArguments {
    plan: Option<String>,
    planning: Planning,
    verify: bool,
    /// A plan of several tasks that rewrites this much is handed back, for threads to share.
    share_from_bytes: Option<u64>,
    /// The plan's notes are handed out before any work is done.
    #[serde(default)]
    announces: bool,
    /// The plan is handed back once it is known to be runnable.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize)]
pub(super) struct Staged {
    #[serde(default)]
    plan: String,
    #[serde(default)]
    messages: String,
    #[serde(default)]
    verify: bool,
    version: Option<u32>,
}

impl CompactArguments {
    pub(super) async fn run(
        mut self,
        io: &Io,
        outlet: &Outlet<JsValue>,
        inlet: &Inlet,
        commits: bool,
    ) -> Result<JsValue> {
        self.planning.options.verifies = self.verify;
        let limits = &self.planning.options;
        let options =
            RunOptions { verify: self.verify, execution: limits.execution, max_requests: limits.max_requests };
        let mut compaction = match &self.plan {
            Some(text) => Compaction::of(io, CompactionPlan::from_json(text)?).await?,
            None => {
                let (table, plan) = self.planning.plan(io, outlet, inlet, Detail::Whole).await?;
                Compaction::just_planned(table, plan)
            }
        };
        if self.dry_run {
            compaction.rehearse(io, options).await?;
            return to_js(&compaction.plan);
        }
        let tasks = &compaction.plan.tasks;
        if self.announces && !tasks.is_empty() {
            outlet.send(to_js(&compaction.plan.notes)?).await?;
        }
        let bytes = tasks
            .iter()
            .flat_map(|task| task.rewrites.iter().flatten())
            .fold(0, |sum, file| file.bytes.saturating_add(sum));
        match () {
            () if tasks.len() > 1 && self.share_from_bytes.is_some_and(|least| bytes >= least) => {
                compaction.check().and_then(|()| Ok(object(&[("plan", to_js(&compaction.plan)?)])))
            }
            () if commits => to_js(&compaction.run(io, options).await?),
            () => to_js(&compaction.execute(io, options).await?),
        }
    }
}

impl Staged {
    pub(super) fn messages(&self) -> Result<Vec<CommitMessage>> {
        CommitMessage::from_json(&self.messages)
    }

    /// Ends a compaction whose tasks threads have run.
    pub(super) async fn finish(&self, io: &Io, commits: bool) -> Result<JsValue> {
        let compaction = Compaction::of(io, CompactionPlan::from_json(&self.plan)?).await?;
        if commits {
            return to_js(&compaction.commit(io, &self.messages()?, self.verify).await?);
        }
        compaction.discard(io, &self.messages()?).await.map(|()| JsValue::UNDEFINED)
    }

    pub(super) fn java_bytes(&self) -> Result<JsValue> {
        Ok(Uint8Array::from(&*CommitMessage::to_java(&self.messages()?, self.version.unwrap_or(12))?).into())
    }
}
