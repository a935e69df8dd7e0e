//! How a simulated compactor plans: by any strategy and budget, or by picking files blindly.

use serde_json::{Value, json};

use super::variants::{Engine, Variant};
use crate::compact::CompactionResult;
use crate::error::{ErrorKind, Result};
use crate::plan::{CompactionPlan, CompactionPlanner, PlanOptions, Selection, Strategy, make_plan};
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::testing::Random;

#[derive(Clone, Debug)]
pub(super) struct Planning {
    /// A strategy as JavaScript gives it, the seed of a blind planner, or null for one that takes level 0.
    strategy: Value,
    options: Value,
}

impl Planning {
    /// The table's default strategy.
    pub(super) fn usual() -> Self {
        Self { strategy: json!("usual"), options: json!({}) }
    }

    /// Leaves older levels alone, which makes buckets deep.
    pub(super) fn newest() -> Self {
        Self { strategy: Value::Null, options: json!({}) }
    }

    pub(super) fn blind(random: &mut Random) -> Self {
        Self { strategy: json!(random.below(u64::MAX)), options: json!({}) }
    }

    pub(super) fn draw(variant: &Variant, random: &mut Random) -> Self {
        let has_key = variant.has_key();
        let strategy = match random.below(11) {
            9 | 10 if has_key => Value::Null,
            7..=10 if variant.sets("data-evolution.enabled") => json!({ "name": "horizontal" }),
            7 | 8 if variant.engine == Engine::UnorderedLog => {
                json!({ "name": random.pick(&["sort", "cluster"]), "columns": ["w", "k"] })
            }
            0..=2 => json!(random.below(u64::MAX)),
            3 => json!({ "name": "deletes" }),
            4 => json!({ "name": "recent", "maxAgeMillis": 1 + random.below(400) }),
            5 | 6 if has_key => json!({ "name": "tiered", "sizeAmplificationPercent": random.pick(&[200, 100_000]) }),
            5 | 6 => json!({ "name": "binpack", "targetRows": 2 + random.below(8) }),
            7 if has_key => json!({ "name": "full", "rewriteAll": true }),
            _ => json!("usual"),
        };
        let options = json!({
            "maxTasks": random.chance(15).then_some(1),
            "maxBytes": random.chance(20).then(|| 1000 + random.below(5000)),
            "execution": { "targetFileRows": random.chance(35).then(|| 2 + random.below(4)) },
        });
        Self { strategy, options }
    }

    pub(super) fn plan(&self, table: &mut TableState) -> Result<CompactionPlan> {
        let options: PlanOptions = serde_json::from_value(self.options.clone()).unwrap();
        let planner: Box<dyn CompactionPlanner> = match self.strategy.as_u64() {
            Some(seed) => Box::new(Blind(seed)),
            None if self.strategy.is_null() => Box::new(Newest),
            None if self.strategy == "usual" => Box::new(Strategy::default()),
            None => Box::new(serde_json::from_value::<Strategy>(self.strategy.clone()).unwrap()),
        };
        make_plan(table, &*planner, &options, 0)
    }
}

/// It holds only if no other commit came between.
pub(super) fn assert_as_forecast(plan: &CompactionPlan, result: &CompactionResult) {
    if !result.committed || result.snapshot != plan.snapshot.map(|id| id + 1) || result.before != plan.before {
        return;
    }
    let forecast = plan.forecast;
    let after = result.after;
    for (bounds, figure) in [
        (forecast.files, after.files),
        (forecast.records, after.records),
        (forecast.max_sorted_runs, after.max_sorted_runs),
    ] {
        assert_eq!(bounds.nearest(figure), figure, "{after:?} is not as forecast in {plan:?}");
    }
}

/// A user's planner that knows nothing of levels, so that only the check of plans keeps the rows safe.
struct Blind(u64);

impl CompactionPlanner for Blind {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let mut random = Random(self.0);
        let buckets = table.file_list()?.buckets;
        for bucket in buckets.iter().cycle().take(8) {
            let selection = Selection::new(bucket.files.iter().filter(|_| random.chance(55)), "picked blindly");
            let level = random.chance(60).then(|| random.below(bucket.top_level as u64 + 1) as i32);
            let selection = level.into_iter().fold(selection, Selection::output_level);
            match CompactionPlan::from_selections(table, "blind", [selection]) {
                Err(refusal) if refusal.kind() == ErrorKind::InvalidInput => {}
                plan => return plan,
            }
        }
        CompactionPlan::from_selections(table, "blind", [])
    }
}

/// Takes each bucket's files at level 0, where that is allowed.
struct Newest;

impl CompactionPlanner for Newest {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let mut buckets = table.file_list()?.buckets;
        buckets.retain(|bucket| bucket.bucket < 0 || table.config().buckets.ok() != Some(&BucketMode::Postponed));
        let new = buckets.iter().map(|bucket| bucket.files.iter().filter(|file| file.level == 0));
        match CompactionPlan::from_selections(table, "newest", new.map(|files| Selection::new(files, "new"))) {
            Err(refusal) if refusal.kind() == ErrorKind::InvalidInput => {
                CompactionPlan::from_selections(table, "newest", [])
            }
            plan => plan,
        }
    }
}
