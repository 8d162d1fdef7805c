//! The adjustable rules: as users state them, and checked, with the figures that follow from them.

mod guarantee;
mod refusal;
mod rule;
mod varied;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::level::Layout;
use super::motion::Physics;
use crate::error::{Error, Result, try_with_capacity};
use guarantee::Scope;
use rule::Rule;
pub use varied::varied;

/// The greatest `cloud_width`.
pub const WIDEST_CLOUD_PX: i32 = 150;
/// One tick at the greatest `steer_speed`.
pub const FASTEST_STRIDE_PX: i32 = 22;

/// Rules that can be read and changed by name. Deserialising checks them.
pub trait RuleSet: Clone + PartialEq + Send + Sync + Serialize + DeserializeOwned {
    /// Each rule's name and value.
    fn values(&self) -> Vec<(&'static str, f64)>;

    /// These rules with some values replaced, if the result is valid.
    fn with(&self, changes: &[(&str, f64)]) -> Result<Self>;
}

/// The rules as users state them, not yet checked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RuleValues {
    /// In px/s².
    pub gravity: i32,
    /// In px/s.
    pub jump_speed: i32,
    /// In px/s.
    pub steer_speed: i32,
    /// In px.
    pub cloud_width: i32,
    /// The least height between white clouds, in px.
    pub min_gap: i32,
    /// The greatest height between white clouds, in px.
    pub max_gap: i32,
    /// The chance of a gray cloud in a gap, at full difficulty.
    pub gray_chance: f64,
    /// The chance of a storm over a white cloud, at full difficulty.
    pub storm_chance: f64,
    /// The height whose difficulty the level starts at, in m.
    pub start_height: i32,
}

impl RuleValues {
    /// The rules of `CloudHop-v0`.
    pub const DEFAULT: Self = Self {
        gravity: 1500,
        jump_speed: 800,
        steer_speed: 300,
        cloud_width: 60,
        min_gap: 55,
        max_gap: 150,
        gray_chance: 0.5,
        storm_chance: 0.5,
        start_height: 0,
    };

    /// The rules of `CloudHopHard-v0`.
    pub const HARD: Self = Self {
        cloud_width: 32,
        start_height: 780,
        gray_chance: 1.0,
        storm_chance: 1.0,
        ..Self::DEFAULT
    };

    /// These values with some replaced. It refuses only unknown names, and fractions where a
    /// whole number is needed: [`Rules::new`] checks the rest.
    pub fn with(self, changes: &[(&str, f64)]) -> Result<Self> {
        self.changed(Scope::Endless, changes)
    }

    /// Whether [`Rules::new`] accepts them. A search should ask this, since a refusal's advice can
    /// take a millisecond to work out.
    pub fn is_valid(self) -> bool {
        Scope::Endless.accepts(self)
    }

    fn changed(mut self, scope: Scope, changes: &[(&str, f64)]) -> Result<Self> {
        let mut unfit = None;
        for &(name, value) in changes {
            let rule = scope.rules().iter().find(|rule| rule.name() == name);
            let &rule = rule.ok_or_else(|| Error::UnknownKeyword(name.into()))?;
            rule.set(&mut self, value);
            if !rule.can_hold(value) {
                unfit = unfit.or(Some((rule, value)));
            }
        }
        unfit.map_or(Ok(self), |(rule, value)| Err(refusal::of_number(scope, self, rule, value)))
    }

    fn of_motion([gravity, jump_speed, steer_speed]: [i32; 3]) -> Self {
        Self { gravity, jump_speed, steer_speed, ..Self::DEFAULT }
    }
}

/// Rules under which every level is climbable.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "RuleValues", into = "RuleValues")]
pub struct Rules {
    values: RuleValues,
    physics: Physics,
    layout: Layout,
}

impl Rules {
    /// Checks the values. A refusal names the figure that fails, and the values that would do.
    #[inline]
    pub fn new(values: RuleValues) -> Result<Self> {
        guarantee::derive(values, |involved, reason| {
            refusal::of_values(Scope::Endless, values, involved, reason)
        })
    }

    /// Checks each of `sets` with `overrides` applied. Where an override is at fault, the refusal
    /// gives the values that would suit every set.
    pub fn of_sets(sets: &[RuleValues], overrides: &[(&str, f64)]) -> Result<Vec<Self>> {
        let mut all = try_with_capacity(sets.len(), "the sets of rules")?;
        for (index, values) in sets.iter().enumerate() {
            let rules = values.with(overrides).and_then(Self::new);
            all.push(rules.map_err(|error| refusal::of_set(sets, overrides, index, error))?);
        }
        Ok(all)
    }

    /// What moves the chick.
    #[inline(always)]
    pub fn physics(&self) -> Physics {
        self.physics
    }

    /// What places the clouds.
    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A cloud's width.
    pub fn cloud_width_px(&self) -> i32 {
        self.values.cloud_width
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::new(RuleValues::DEFAULT).expect("the default rules are valid")
    }
}

impl TryFrom<RuleValues> for Rules {
    type Error = Error;

    fn try_from(values: RuleValues) -> Result<Self> {
        Self::new(values)
    }
}

impl From<Rules> for RuleValues {
    fn from(rules: Rules) -> Self {
        rules.values
    }
}

impl RuleSet for Rules {
    fn values(&self) -> Vec<(&'static str, f64)> {
        Rule::ALL.iter().map(|rule| (rule.name(), rule.get(&self.values))).collect()
    }

    fn with(&self, changes: &[(&str, f64)]) -> Result<Self> {
        Self::new(self.values.with(changes)?)
    }
}

/// Checks the rules of motion, which every world shares.
pub(crate) fn check_motion(gravity: i32, jump_speed: i32, steer_speed: i32) -> Result<()> {
    let values = RuleValues::of_motion([gravity, jump_speed, steer_speed]);
    guarantee::check_motion(&values, &|involved, reason| {
        refusal::of_values(Scope::Motion, values, involved, reason)
    })
}

/// Gravity, jump speed and steer speed with some replaced by name, not yet checked.
pub(crate) fn change_motion(motion: [i32; 3], changes: &[(&str, f64)]) -> Result<[i32; 3]> {
    let values = RuleValues::of_motion(motion).changed(Scope::Motion, changes)?;
    Ok([values.gravity, values.jump_speed, values.steer_speed])
}
