//! An endless game in a snapshot, and the checks that it could have come about.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::stack::{BOTTOM, HIGHEST_TOP_PX, KEPT_DEPTH, SLOTS, Stack, TOP};
use super::state::{Restored, SkyState};
use crate::env::chicks::Pose;
use crate::env::vanished::Vanished;
use crate::env::world::Arrival;
use crate::error::{Result, ensure};
use crate::game::level::{GRAY_MARGIN_PX, Layout, STORM_HEADROOM_PX};
use crate::game::motion::{BOARD_WIDTH_PX, PX, distance};
use crate::game::{Cloud, Kind, Rules};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct SavedCloud {
    kind: Kind,
    present: bool,
    x: i32,
    top_px: i32,
}

/// Heights are measured from `origin_px`.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    origin_px: i64,
    pose: Pose,
    clouds: ArrayVec<SavedCloud, { TOP - BOTTOM }>,
    rng_state: [u8; 16],
    /// The `x` and top of the last storm that was hung.
    last_storm: (i32, i32),
    vanished: Vanished,
}

impl Saved {
    pub(super) fn new(state: &SkyState, lane: usize) -> Self {
        let growth = &state.growth[lane];
        let clouds = state.clouds(lane).iter().map(|cloud| SavedCloud {
            kind: cloud.kind(),
            present: cloud.is_present(),
            x: cloud.x(),
            top_px: cloud.top_px(),
        });
        Self {
            origin_px: growth.origin_px,
            pose: state.chicks.pose(lane),
            clouds: clouds.collect(),
            rng_state: growth.generator.rng_state.to_le_bytes(),
            last_storm: (growth.generator.storm.x(), growth.generator.storm.top_px()),
            vanished: growth.vanished,
        }
    }

    /// The clouds as a game's stack.
    pub(super) fn slots(&self) -> [Cloud; SLOTS] {
        let mut slots = Stack::EMPTY.0;
        for (slot, saved) in slots[BOTTOM..].iter_mut().zip(&self.clouds) {
            let cloud = Cloud::new(saved.kind, saved.x, saved.top_px);
            *slot = if saved.present { cloud } else { cloud.touched() };
        }
        slots
    }

    pub(super) fn restored<'a>(&self, slots: &'a [Cloud; SLOTS]) -> Restored<'a> {
        Restored {
            pose: self.pose,
            origin_px: self.origin_px,
            rng_state: u128::from_le_bytes(self.rng_state),
            last_storm: Cloud::new(Kind::Storm, self.last_storm.0, self.last_storm.1),
            vanished: self.vanished,
            end: BOTTOM + self.clouds.len(),
            slots,
        }
    }

    pub(super) fn check(&self, game: &Arrival<Rules>) -> Result<()> {
        ensure!(!self.clouds.is_empty(), "it has no clouds");
        for cloud in &self.clouds {
            ensure!(
                (0..BOARD_WIDTH_PX).contains(&cloud.x)
                    && (-KEPT_DEPTH / PX..=HIGHEST_TOP_PX).contains(&cloud.top_px)
                    && (cloud.present || cloud.kind != Kind::White),
                "a cloud is out of range"
            );
        }
        let (x, top_px) = self.last_storm;
        ensure!(Cloud::checked(Kind::Storm, x, top_px).is_some(), "its last storm is out of range");
        self.restored(&self.slots()).check(game)?;
        self.check_spacing(game.rules.layout())?;
        self.check_storms(game.rules.layout())
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &SavedCloud> + Clone {
        self.clouds.iter().filter(move |cloud| cloud.kind == kind)
    }

    fn check_spacing(&self, layout: &Layout) -> Result<()> {
        for pair in self.clouds.windows(2) {
            let least = match (pair[0].kind, pair[1].kind) {
                (Kind::Storm, Kind::White) => 0,
                (Kind::White, Kind::Storm) => 1,
                (Kind::White, _) | (_, Kind::White) => GRAY_MARGIN_PX,
                _ => i32::MAX,
            };
            ensure!(pair[1].top_px - pair[0].top_px >= least, "its clouds are too close together");
        }
        let whites = self.of_kind(Kind::White);
        for (lower, upper) in whites.clone().zip(whites.skip(1)) {
            ensure!(
                (layout.min_gap_px..=layout.max_gap_px).contains(&(upper.top_px - lower.top_px)),
                "a gap breaks the rules"
            );
        }
        Ok(())
    }

    /// The storm that is pending above the last row counts too.
    fn check_storms(&self, layout: &Layout) -> Result<()> {
        let (storm_px, ceiling_px) = (self.last_storm.1, self.clouds[self.clouds.len() - 1].top_px);
        ensure!(
            self.of_kind(Kind::Storm).all(|storm| storm.top_px <= storm_px),
            "a storm hangs above its last"
        );
        let pending = (storm_px > ceiling_px).then_some(self.last_storm);
        let mut previous_px = i32::MIN;
        for (x, top_px) in self.of_kind(Kind::Storm).map(|c| (c.x, c.top_px)).chain(pending) {
            let host_px = top_px - layout.lowest_storm_px;
            ensure!(host_px - STORM_HEADROOM_PX >= previous_px, "its storms are too close");
            let blocked = self.of_kind(Kind::White).any(|white| {
                (host_px + 1..top_px + STORM_HEADROOM_PX).contains(&white.top_px)
                    && distance(white.x, x) < layout.clearance_px
            });
            ensure!(!blocked, "a white cloud is within a storm's clearance");
            previous_px = top_px;
        }
        Ok(())
    }
}
