//! Changes to the rules and levels of a batch's later episodes.

use rustc_hash::FxHashSet;

use super::block::Orders;
use super::lanes::LANES;
use super::levels::check_level;
use super::{Batch, Config, LevelSource, World};
use crate::error::{Error, Result, ensure, try_with_capacity};
use crate::game::RuleSet;

/// Whether these are in range does not depend on the other rules.
const INDEPENDENT_RULES: [&str; 3] = ["gray_chance", "storm_chance", "start_height"];

impl<W: World> Batch<W> {
    /// Changes what later episodes draw their level from.
    pub fn set_levels(&mut self, levels: LevelSource) {
        self.levels = levels;
    }

    /// Makes game `indices[n]` play `levels[n]` next, once.
    pub fn queue_levels(&mut self, indices: &[usize], levels: &[u64]) -> Result<()> {
        ensure!(levels.len() == indices.len(), "{} ids for {} games", levels.len(), indices.len());
        self.check_distinct(indices)?;
        levels.iter().try_for_each(|&level| check_level(&self.config.world, level))?;
        self.give_orders(indices, |position, orders| orders.level = Some(levels[position]))
    }

    /// Changes the rules of the given games, from each one's next episode.
    ///
    /// A change has one value for all of them, or one for each. Under rule sets it goes over each
    /// level's own set, and so must suit every set.
    pub fn set_rules(&mut self, indices: &[usize], changes: &[(&str, &[f64])]) -> Result<()> {
        for (name, values) in changes.iter().filter(|(_, values)| values.len() != 1) {
            let (given, games) = (values.len(), indices.len());
            ensure!(given == games, "{name} has {given} values for {games} games");
            self.check_distinct(indices)?;
        }
        indices.iter().try_for_each(|&index| self.check_index(index))?;
        let names = self.config.rules.values().into_iter().map(|(name, _)| name);
        let is_changed = |name| changes.iter().any(|&(given, _)| given == name);
        let mask = names.rev().fold(0, |bits, name| bits << 1 | u16::from(is_changed(name)));

        let is_uniform = changes.iter().all(|(_, values)| values.len() == 1);
        let mut all: Vec<W::Rules> = try_with_capacity(indices.len(), "the new rules")?;
        let (mut one_games, mut previous, mut tried) = (Vec::new(), None, FxHashSet::default());
        for (position, &index) in indices.iter().enumerate() {
            let old = self.blocks[index / LANES].orders(index % LANES);
            if is_uniform && previous == Some(old) {
                all.push(all[position - 1]);
                continue;
            }
            one_games.clear();
            one_games.extend(changes.iter().map(|&(name, all)| (name, all[position % all.len()])));
            let rules = old.rules.unwrap_or(self.config.rules).with(&one_games).and_then(|rules| {
                let new = Orders { rules: Some(rules), changed: old.changed | mask, ..old };
                self.config.check_orders(&new, &mut tried).map(|()| rules)
            });
            all.push(rules.map_err(|error| match error {
                Error::Invalid(cause) if !is_uniform => {
                    Error::Invalid(format!("in game {index}, {cause}"))
                }
                other => other,
            })?);
            previous = Some(old);
        }
        self.give_orders(indices, |position, orders| {
            orders.rules = Some(all[position]);
            orders.changed |= mask;
        })
    }

    /// Lets `change` edit the orders of the n-th of `indices`, once there is room for all of them.
    pub(super) fn give_orders(
        &mut self,
        indices: &[usize],
        change: impl Fn(usize, &mut Orders<W::Rules>),
    ) -> Result<()> {
        indices.iter().try_for_each(|&index| self.blocks[index / LANES].allow_custom())?;
        for (position, &index) in indices.iter().enumerate() {
            change(position, &mut self.blocks[index / LANES].custom[index % LANES].orders);
        }
        Ok(())
    }
}

/// The changes that are known to suit every rule set.
pub(super) type Tried = FxHashSet<(u16, [i32; 6])>;

impl<W: World> Config<W> {
    /// The rules for a level under checked `orders`, unless those leave the rules alone.
    #[inline(never)]
    pub(super) fn ordered_rules(&self, orders: &Orders<W::Rules>, level: u64) -> Option<W::Rules> {
        if self.rule_sets.is_empty() || orders.rules.is_none() {
            return orders.rules;
        }
        Some(self.rules_of(level).with(&orders.changes()).expect("orders suit every rule set"))
    }

    /// Refuses orders that would make the rules of some level invalid.
    pub(super) fn check_orders(&self, orders: &Orders<W::Rules>, tried: &mut Tried) -> Result<()> {
        if self.rule_sets.is_empty() || orders.rules.is_none() {
            return Ok(());
        }
        let mut changes = orders.changes();
        changes.retain(|(name, _)| !INDEPENDENT_RULES.contains(name));
        let key = std::array::from_fn(|n| changes.get(n).map_or(0, |&(_, value)| value as i32));
        tried.try_reserve(1).map_err(|_| Error::OutOfMemory("the new rules".into()))?;
        if tried.insert((orders.changed, key)) {
            for (number, set) in self.rule_sets.iter().enumerate() {
                set.with(&changes)
                    .map_err(|cause| Error::Invalid(format!("under rule set {number}, {cause}")))?;
            }
        }
        Ok(())
    }
}

impl<R: RuleSet> Orders<R> {
    fn changes(&self) -> Vec<(&'static str, f64)> {
        let all = self.rules.iter().flat_map(RuleSet::values).enumerate();
        all.filter(|(number, _)| self.changed >> number & 1 == 1).map(|(_, rule)| rule).collect()
    }
}
