//! The last clouds to go, which the renderer shows coming apart.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::game::motion::BOARD_WIDTH_PX;
use crate::game::{Cloud, Kind};

/// A cloud that is gone.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Remnant {
    pub kind: Kind,
    pub x: i16,
    pub top_px: i32,
    /// The chick's clock at the end of the step in which it went.
    pub clock: u32,
}

/// The two latest remnants, newest first.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vanished(pub [Option<Remnant>; 2]);

impl Vanished {
    pub fn push(&mut self, cloud: Cloud, clock: u32) {
        let remnant =
            Remnant { kind: cloud.kind(), x: cloud.x() as i16, top_px: cloud.top_px(), clock };
        self.0 = [Some(remnant), self.0[0]];
    }

    /// Follows the origin up by `px`, and forgets what is then far below it.
    pub fn lower(&mut self, px: i32) {
        for slot in &mut self.0 {
            *slot = slot
                .map(|remnant| Remnant { top_px: remnant.top_px - px, ..remnant })
                .filter(|remnant| remnant.top_px > -400);
        }
    }

    pub fn check(&self, highest_px: i32) -> Result<()> {
        for remnant in self.0.iter().flatten() {
            ensure!(
                remnant.kind != Kind::White
                    && (0..BOARD_WIDTH_PX).contains(&remnant.x.into())
                    && (-400..=highest_px).contains(&remnant.top_px),
                "a vanished cloud is out of range"
            );
        }
        Ok(())
    }
}
