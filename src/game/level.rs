//! The endless level, made row by row and right by construction.

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use std::hint::select_unpredictable as select;

use super::cloud::{Cloud, Kind};
use super::motion::{BOARD_WIDTH_PX, CHICK_SIZE_PX, METRE_PX, wrap};
use super::random::{Draws, hash};

/// The altitude at which the difficulty reaches 1.
pub const FULL_DIFFICULTY_PX: i32 = 780 * METRE_PX;
/// The least height between a gray cloud and the white ones round it.
pub const GRAY_MARGIN_PX: i32 = 24;
/// The least `min_gap`.
pub const SMALLEST_GAP_PX: i32 = 2 * GRAY_MARGIN_PX;
/// How much higher than its lowest a storm may hang.
pub const STORM_SPREAD_PX: i32 = 60;
/// A storm is pending until a white cloud stands this far above its top.
pub const STORM_HEADROOM_PX: i32 = CHICK_SIZE_PX;
const FIRST_STORM_PX: i32 = 50 * METRE_PX;
/// Nothing depends on the altitude above this, so it stops counting.
const ALTITUDE_CAP_PX: i32 = 3600 * METRE_PX;

/// A probability that is scaled by 0.3 + 0.7 · difficulty, in fixed point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chance(u64);

impl Chance {
    const CERTAIN: u64 = 1 << 63;

    /// From the probability at full difficulty.
    pub fn new(probability: f64) -> Self {
        Self((probability * Self::CERTAIN as f64 / f64::from(10 * FULL_DIFFICULTY_PX)).ceil() as u64)
    }

    /// `ramp` is the scale, times ten times [`FULL_DIFFICULTY_PX`].
    #[inline(always)]
    fn happens(self, draws: Draws, ramp: i32) -> bool {
        draws.0 >> 1 < self.0 * u64::from(ramp as u32)
    }
}

/// The figures that place clouds. [`Rules`](super::Rules) derives ones that keep the guarantee.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    /// The least height between white clouds.
    pub min_gap_px: i32,
    /// The greatest height between white clouds.
    pub max_gap_px: i32,
    /// The start cloud's altitude, for difficulty.
    pub start_height_px: i32,
    /// The chance of a gray cloud at full difficulty.
    pub gray_chance: Chance,
    /// The chance of a storm at full difficulty.
    pub storm_chance: Chance,
    /// The least height of a storm over its white cloud.
    pub lowest_storm_px: i32,
    /// How far a storm's centre may be from its white cloud's.
    pub storm_offset_px: i32,
    /// How far white clouds keep from a pending storm's centre.
    pub clearance_px: i32,
}

impl Layout {
    /// A height plus the start height, capped.
    #[inline(always)]
    pub(crate) fn altitude_px(&self, height_px: i64) -> i32 {
        (height_px + i64::from(self.start_height_px)).min(ALTITUDE_CAP_PX.into()) as i32
    }
}

/// The next white cloud, and what lies in the gap below it.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    /// Whether `between` is part of the level. Not an `Option`, so that rows are stored branch-free.
    pub has_between: bool,
    /// A gray cloud or a storm.
    pub between: Cloud,
    /// The white cloud.
    pub white: Cloud,
}

/// Makes one level's rows, in constant memory. Its owner moves the origin up now and then.
#[derive(Debug, Clone, Copy)]
pub struct Generator {
    /// That of a `Pcg64Mcg`, which cannot be copied. It is odd.
    pub(crate) rng_state: u128,
    /// The origin's height plus the start height, capped.
    pub(crate) altitude_px: i32,
    /// The last white cloud's centre and top. Each row waits for the top of the one before, so
    /// that is kept apart from the centre, which takes longer to draw.
    pub(crate) white_x: i32,
    pub(crate) white_top_px: i32,
    /// The last storm, or a stand-in that is no longer pending.
    pub(crate) storm: Cloud,
}

impl Generator {
    /// The generator of level `id`, with the start cloud as its last white one and its origin.
    #[inline(always)]
    pub fn new(id: u64, layout: &Layout) -> Self {
        Self {
            rng_state: Pcg64Mcg::new(u128::from(hash(id, 0)) << 64 | u128::from(hash(id, 1)))
                .state(),
            altitude_px: layout.altitude_px(0),
            white_x: BOARD_WIDTH_PX / 2,
            white_top_px: 0,
            storm: Cloud::new(Kind::Storm, 0, -STORM_HEADROOM_PX),
        }
    }

    /// The last white cloud.
    #[inline(always)]
    pub fn white(&self) -> Cloud {
        Cloud::new(Kind::White, self.white_x, self.white_top_px)
    }

    /// The next row. It takes a random word if it may hang a storm, and one for all the rest.
    #[inline(always)]
    pub fn next_row(&mut self, layout: &Layout) -> Row {
        let floor_px = self.white_top_px;
        let altitude_px = self.altitude_px + floor_px;
        let ramp = 3 * FULL_DIFFICULTY_PX + 7 * altitude_px.min(FULL_DIFFICULTY_PX);

        // The call stands twice so that the compiler drops the storm's part from the first rows.
        if altitude_px < FIRST_STORM_PX {
            return self.place_row(layout, altitude_px, ramp, false);
        }
        if !self.is_pending(floor_px) {
            let mut draws = self.draws();
            let top_px = floor_px + layout.lowest_storm_px + draws.between(0, STORM_SPREAD_PX);
            let offset_px = draws.between(-layout.storm_offset_px, layout.storm_offset_px);
            let storm = Cloud::new(Kind::Storm, wrap(self.white_x + offset_px), top_px);
            self.storm = select(layout.storm_chance.happens(draws, ramp), storm, self.storm);
        }
        self.place_row(layout, altitude_px, ramp, true)
    }

    #[inline(always)]
    fn place_row(&mut self, layout: &Layout, altitude_px: i32, ramp: i32, stormy: bool) -> Row {
        let floor_px = self.white_top_px;
        let mut draws = self.draws();
        let spare_px = (30 + altitude_px as u32 / (12 * METRE_PX as u32)) as i32;
        let gap_px = layout.min_gap_px
            + draws.between(0, spare_px.min(layout.max_gap_px - layout.min_gap_px));
        let keeps_clear = stormy && self.is_pending(floor_px + gap_px);
        let leftmost = select(keeps_clear, self.storm.x() + layout.clearance_px, 0);
        let room = BOARD_WIDTH_PX - select(keeps_clear, 2 * layout.clearance_px, 1);
        let x = leftmost + draws.between(0, room);
        let x = select(stormy && x >= BOARD_WIDTH_PX, x - BOARD_WIDTH_PX, x);
        (self.white_x, self.white_top_px) = (x, floor_px + gap_px);

        let top_px = floor_px + draws.between(GRAY_MARGIN_PX, gap_px - GRAY_MARGIN_PX);
        let gray = Cloud::new(Kind::Gray, draws.between(0, BOARD_WIDTH_PX - 1), top_px);
        let holds_storm = stormy && ((self.storm.top_px() - floor_px - 1) as u32) < gap_px as u32;
        Row {
            has_between: holds_storm | layout.gray_chance.happens(draws, ramp),
            between: select(holds_storm, self.storm, gray),
            white: self.white(),
        }
    }

    #[inline(always)]
    fn draws(&mut self) -> Draws {
        let mut rng = Pcg64Mcg::new(self.rng_state);
        let word = rng.next_u64();
        self.rng_state = rng.state();
        Draws(word)
    }

    /// Whether the last storm is pending for a white cloud at this height.
    #[inline(always)]
    fn is_pending(&self, white_top_px: i32) -> bool {
        white_top_px < self.storm.top_px() + STORM_HEADROOM_PX
    }

    /// Measures from an origin that is `px` higher, and no higher than the last white cloud.
    pub fn raise_origin(&mut self, px: i32) {
        self.altitude_px = (self.altitude_px + px).min(ALTITUDE_CAP_PX);
        self.white_top_px -= px;
        let storm_px = (self.storm.top_px() - px).max(-STORM_HEADROOM_PX);
        self.storm = Cloud::new(Kind::Storm, self.storm.x(), storm_px);
    }
}

/// A cloud of a level, measured from the start cloud.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LevelCloud {
    /// What it is.
    pub kind: Kind,
    /// Its centre.
    pub x: i32,
    /// Its top.
    pub top_px: i64,
}

/// Every cloud of level `id` in rising order, the start cloud first. It never ends.
pub fn clouds(id: u64, layout: &Layout) -> impl Iterator<Item = LevelCloud> + '_ {
    let mut generator = Generator::new(id, layout);
    let mut origin_px = 0;
    let place = |cloud: Cloud, origin_px: i64| LevelCloud {
        kind: cloud.kind(),
        x: cloud.x(),
        top_px: origin_px + i64::from(cloud.top_px()),
    };
    let start = place(generator.white(), 0);
    let rows = std::iter::repeat_with(move || {
        let row = generator.next_row(layout);
        let (between, white) = (place(row.between, origin_px), place(row.white, origin_px));
        generator.raise_origin(row.white.top_px());
        origin_px = white.top_px;
        row.has_between.then_some(between).into_iter().chain([white])
    });
    std::iter::once(start).chain(rows.flatten())
}
