//! An endless game in a row of words, and the checks that keep any row harmless.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::stack::{BOTTOM, HIGHEST_TOP_PX, KEPT_DEPTH, SLOTS, TOP};
use super::state::{Restored, SkyState};
use crate::env::chicks::PoseRow;
use crate::env::lanes::{GROUP, Vector};
use crate::env::rows::{Wide, join, split};
use crate::env::vanished::Vanished;
use crate::env::world::Arrival;
use crate::error::{Result, ensure};
use crate::game::motion::{BOARD_WIDTH_PX, PX};
use crate::game::{Cloud, Rules};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SkyRow {
    pose: PoseRow,
    origin_px: Wide,
    rng_state: [Wide; 2],
    last_storm: Cloud,
    vanished: Vanished,
    /// The slot after the highest cloud.
    end: u32,
    /// The game's stack, fillers and all.
    slots: [Cloud; SLOTS],
}

impl SkyRow {
    #[inline(always)]
    pub(super) fn write(&mut self, state: &SkyState, lane: usize) {
        let growth = &state.growth[lane];
        let rng_state = growth.generator.rng_state;
        *self = Self {
            pose: state.chicks.pose(lane).into(),
            origin_px: split(growth.origin_px as u64),
            rng_state: [split(rng_state as u64), split((rng_state >> 64) as u64)],
            last_storm: growth.generator.storm,
            vanished: growth.vanished,
            end: growth.end as u32,
            slots: state.stacks[lane].0,
        };
    }

    #[inline(always)]
    pub(super) fn restored(&self) -> Restored<'_> {
        Restored {
            pose: self.pose.into(),
            origin_px: join(self.origin_px) as i64,
            rng_state: u128::from(join(self.rng_state[0]))
                | u128::from(join(self.rng_state[1])) << 64,
            last_storm: self.last_storm,
            vanished: self.vanished,
            end: self.end as usize,
            slots: &self.slots,
        }
    }

    /// The step relies on clouds that rise between their fillers, and on heights that fit 32 bits.
    #[inline(always)]
    pub(super) fn check<S: Simd>(&self, simd: S, game: &Arrival<Rules>) -> Result<()> {
        let (end, slots) = (self.end as usize, bytemuck::cast_slice::<_, i32>(&self.slots));
        ensure!((BOTTOM + 1..=TOP).contains(&end), "it has too many or few clouds");
        let (mut fillers_below, mut fillers_above, mut faulty) = (0, 0, 0);
        for first in (0..SLOTS).step_by(GROUP) {
            let clouds = Cloud(Vector::from_slice(simd, &slots[first..][..GROUP]));
            fillers_below |= clouds.0.simd_eq(Cloud::FAR_BELOW.0).to_bitmask() << first;
            fillers_above |= clouds.0.simd_eq(Cloud::FAR_ABOVE.0).to_bitmask() << first;
            faulty |= clouds.x().simd_ge(BOARD_WIDTH_PX).to_bitmask();
            let lower = first.saturating_sub(1);
            let below = Cloud(Vector::from_slice(simd, &slots[lower..][..GROUP]));
            let above = Cloud(Vector::from_slice(simd, &slots[lower + 1..][..GROUP]));
            faulty |= above.top_px().simd_lt(below.top_px()).to_bitmask();
        }
        ensure!(
            (faulty, fillers_below, fillers_above)
                == (0, (1 << BOTTOM) - 1, (1 << SLOTS) - (1 << end)),
            "its clouds are out of order"
        );
        let (lowest, highest) = (self.slots[BOTTOM], self.slots[end - 1]);
        ensure!(
            -KEPT_DEPTH / PX <= lowest.top_px() && highest.top_px() <= HIGHEST_TOP_PX,
            "a cloud is out of range"
        );
        self.restored().check(game)
    }
}
