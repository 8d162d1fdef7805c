//! The rules that apply on a map: those of motion. The map itself places the clouds.

use serde::{Deserialize, Serialize};

use super::TILE_PX;
use crate::error::{Error, Result};
use crate::game::rules::{change_motion, check_motion};
use crate::game::{Physics, RuleSet, RuleValues};

const NAMES: [&str; 3] = ["gravity", "jump_speed", "steer_speed"];

/// Gravity, jump speed and steer speed, within their ranges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[i32; 3]", into = "[i32; 3]")]
pub struct TileRules([i32; 3]);

impl TileRules {
    /// What moves the chick.
    pub fn physics(&self) -> Physics {
        let [gravity, jump_speed, steer_speed] = self.0;
        Physics::new(gravity, jump_speed, steer_speed, TILE_PX)
    }
}

impl Default for TileRules {
    fn default() -> Self {
        let RuleValues { gravity, jump_speed, steer_speed, .. } = RuleValues::DEFAULT;
        Self([gravity, jump_speed, steer_speed])
    }
}

impl TryFrom<[i32; 3]> for TileRules {
    type Error = Error;

    fn try_from(values @ [gravity, jump_speed, steer_speed]: [i32; 3]) -> Result<Self> {
        check_motion(gravity, jump_speed, steer_speed).map(|()| Self(values))
    }
}

impl From<TileRules> for [i32; 3] {
    fn from(rules: TileRules) -> Self {
        rules.0
    }
}

impl RuleSet for TileRules {
    fn values(&self) -> Vec<(&'static str, f64)> {
        NAMES.into_iter().zip(self.0.map(f64::from)).collect()
    }

    fn with(&self, changes: &[(&str, f64)]) -> Result<Self> {
        change_motion(self.0, changes)?.try_into()
    }
}
