//! Which clouds the expert looks at.

use crate::game::motion::{BOARD_WIDTH_PX, HALF_BOARD_PX, PX};
use crate::game::tick::{STORM_DEPTH, TOLERANCE};
use crate::game::{Cloud, Kind, Physics, RuleValues, Rules};
use crate::policy::reach::{MOST_CLOUDS_IN_A_FLIGHT, Parabola};

/// Whether the observation always shows, in time, a white cloud that the chick can reach.
///
/// It shows four clouds on either side of the feet. At least `n` of the four are white: two, or
/// three if there are no gray ones. A jump of less than `n + 1` gaps therefore keeps the next white
/// cloud in view, and the guarantee covers that one. A higher jump keeps the `n`th white cloud
/// below its peak in view, from `2n - 1` gaps below the peak until it lands `n - 1` gaps below it.
/// That time, less a step, must be enough to steer to the farthest cloud.
#[inline(always)]
pub fn observation_suffices(rules: &Rules, frame_skip: i32) -> bool {
    let (Physics { gravity, launch, stride_px, reach_px }, layout) =
        (rules.physics(), rules.layout());
    // Falling k gaps takes √k times as long as falling one, and `falls` is that factor for both.
    let (whites, falls) =
        if RuleValues::from(*rules).gray_chance == 0.0 { (3.0, 3.65) } else { (2.0, 2.73) };
    let (gravity, launch, stride_px) =
        (f64::from(gravity), f64::from(launch), f64::from(stride_px));
    let gap = f64::from(layout.min_gap_px * PX);
    let farthest_px = f64::from(BOARD_WIDTH_PX / 2 - reach_px) + f64::from(frame_skip) * stride_px;
    let (steered_px, is_low) =
        (falls * stride_px, launch * launch < 4.0 * gravity * (whites + 1.0) * gap);
    // One gap takes √(gap / gravity) ticks, so both sides are squared.
    is_low | (steered_px * steered_px * gap >= farthest_px * farthest_px * gravity)
}

/// The white and storm clouds that a flight can meet, in rising order.
pub struct View {
    clouds: [Cloud; MOST_CLOUDS_IN_A_FLIGHT],
    count: usize,
    /// A bit for each of them that is a storm.
    storms: u32,
}

impl View {
    const EMPTY: Self =
        Self { clouds: [Cloud::FAR_ABOVE; MOST_CLOUDS_IN_A_FLIGHT], count: 0, storms: 0 };

    /// Of clouds that rise in order.
    #[inline(always)]
    pub fn of_all(parabola: &Parabola, clouds: &[Cloud]) -> Self {
        let mut view = Self::EMPTY;
        for &cloud in clouds {
            view.add(parabola, cloud, true);
        }
        view
    }

    /// Of what an observation tells exactly: its columns, but for those whose `dy` is clipped, and
    /// the lowest storm above the feet.
    #[inline(always)]
    pub fn of_observed(parabola: &Parabola, columns: &[Cloud; 8], storm: Cloud) -> Self {
        let (mut view, chick) = (Self::EMPTY, parabola.chick);
        let mut holds_storm = false;
        for &cloud in columns {
            let is_exact = (cloud.top() - chick.y).abs() < HALF_BOARD_PX * PX;
            view.add(parabola, cloud, is_exact);
            holds_storm |= is_exact & (cloud == storm);
        }
        view.add(parabola, storm, !holds_storm & chick.board_holds(storm.top()));
        view
    }

    /// Without a branch, since which clouds count is too hard to predict.
    #[inline(always)]
    fn add(&mut self, parabola: &Parabola, cloud: Cloud, is_seen: bool) {
        let (top, is_storm) = (cloud.top(), cloud.is(Kind::Storm));
        let highest_top =
            parabola.peak + TOLERANCE + i32::from(is_storm) * (STORM_DEPTH - TOLERANCE);
        let counts =
            is_seen & cloud.launches() & (parabola.lowest_top <= top) & (top <= highest_top);
        self.clouds[self.count % MOST_CLOUDS_IN_A_FLIGHT] = cloud;
        self.storms |= u32::from(counts & is_storm) << self.count;
        self.count += usize::from(counts);
    }

    #[inline(always)]
    pub fn clouds(&self) -> &[Cloud] {
        &self.clouds[..self.count]
    }

    #[inline(always)]
    pub fn storms(&self) -> impl Iterator<Item = Cloud> {
        let mut storms = self.storms;
        std::iter::from_fn(move || {
            let index = storms.lowest_one()?;
            storms &= storms - 1;
            Some(self.clouds[index as usize])
        })
    }
}
