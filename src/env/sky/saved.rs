//! An endless game in a snapshot, and the checks that it could have come about.

use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::stack::{BOTTOM, KEPT_DEPTH, Stack, TOP};
use super::{Growth, SkyState};
use crate::env::chicks::Pose;
use crate::env::vanished::Vanished;
use crate::error::{Result, ensure};
use crate::game::level::{GRAY_MARGIN_PX, Generator, Layout, STORM_HEADROOM_PX, STORM_SPREAD_PX};
use crate::game::motion::{BOARD_WIDTH_PX, HALF_BOARD_PX, PX, distance};
use crate::game::{Cloud, Kind, Outcome, Rules};

/// A full stack at the widest gaps stays below this.
const HIGHEST_TOP_PX: i32 = (TOP as i32) * HALF_BOARD_PX;
const HIGHEST_ORIGIN_PX: i64 = 1 << 60;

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
    clouds: Vec<SavedCloud>,
    rng_state: [u8; 16],
    /// The `x` and top of the last storm that was hung.
    last_storm: (i32, i32),
    vanished: Vanished,
}

impl SkyState {
    pub(super) fn save(&self, lane: usize) -> Saved {
        let growth = &self.growth[lane];
        let clouds = self.stacks[lane].0[BOTTOM..growth.end].iter().map(|cloud| SavedCloud {
            kind: cloud.kind(),
            present: cloud.is_present(),
            x: cloud.x(),
            top_px: cloud.top_px(),
        });
        Saved {
            origin_px: growth.origin_px,
            pose: self.chicks.pose(lane),
            clouds: clouds.collect(),
            rng_state: growth.generator.rng.state().to_le_bytes(),
            last_storm: (growth.generator.storm.x(), growth.generator.storm.top_px()),
            vanished: growth.vanished,
        }
    }

    pub(super) fn load(&mut self, lane: usize, saved: &Saved, rules: &Rules) {
        self.chicks.place(lane, saved.pose, rules.physics());
        self.stacks[lane] = Stack::EMPTY;
        self.storm_slots[lane] = 0;
        for (slot, saved) in (BOTTOM..).zip(&saved.clouds) {
            let cloud = Cloud::new(saved.kind, saved.x, saved.top_px);
            let cloud = if saved.present { cloud } else { cloud.touched() };
            self.stacks[lane].0[slot] = cloud;
            self.storm_slots[lane] |= u64::from(cloud.is(Kind::Storm)) << slot;
            self.ceiling[lane] = cloud.top();
        }
        let end = BOTTOM + saved.clouds.len();
        let generator = Generator {
            rng: Pcg64Mcg::new(u128::from_le_bytes(saved.rng_state)),
            altitude_px: rules.layout().altitude_px(saved.origin_px),
            white: self.stacks[lane].0[end - 1],
            storm: Cloud::new(Kind::Storm, saved.last_storm.0, saved.last_storm.1),
        };
        self.growth[lane] =
            Growth { generator, origin_px: saved.origin_px, end, vanished: saved.vanished };
        self.set_altitude(lane);
        self.cursor[lane] = BOTTOM as u32;
        self.relocate(lane);
    }
}

impl Saved {
    pub(super) fn check(&self, rules: &Rules, outcome: Outcome) -> Result<()> {
        ensure!(outcome != Outcome::Goal, "the endless game has no goal");
        ensure!((0..HIGHEST_ORIGIN_PX).contains(&self.origin_px), "its height is out of range");
        ensure!(self.rng_state[0] % 2 == 1, "its level generator is in no reachable state");
        self.pose.check(rules.physics(), outcome, HIGHEST_TOP_PX * PX)?;
        self.vanished.check(HIGHEST_TOP_PX)?;
        ensure!((1..=TOP - BOTTOM).contains(&self.clouds.len()), "it has too many or few clouds");
        for cloud in &self.clouds {
            ensure!(
                (0..BOARD_WIDTH_PX).contains(&cloud.x)
                    && (-KEPT_DEPTH / PX..=HIGHEST_TOP_PX).contains(&cloud.top_px)
                    && (cloud.present || cloud.kind != Kind::White),
                "a cloud is out of range"
            );
        }
        self.check_spacing(rules.layout())?;
        self.check_storms(rules.layout())?;
        self.check_extent()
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
        let (centre, storm_px) = self.last_storm;
        let ceiling_px = self.clouds[self.clouds.len() - 1].top_px;
        let highest_px = ceiling_px + layout.lowest_storm_px + STORM_SPREAD_PX;
        ensure!(
            (0..BOARD_WIDTH_PX).contains(&centre)
                && (-STORM_HEADROOM_PX..=highest_px).contains(&storm_px)
                && self.of_kind(Kind::Storm).all(|storm| storm.top_px <= storm_px),
            "its last storm is out of range"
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

    fn check_extent(&self) -> Result<()> {
        let (first, last) = (self.clouds[0], self.clouds[self.clouds.len() - 1]);
        let best = self.pose.chick.best;
        ensure!(
            first.top_px * PX <= best
                && last.top_px * PX >= best + HALF_BOARD_PX * PX
                && last.kind == Kind::White,
            "its clouds do not fill the board"
        );
        Ok(())
    }
}
