//! Between steps a chick can only be on a ring of evenly spaced spots round the board.

use super::ByAction;
use crate::game::motion::{BOARD_WIDTH_PX, MAX_FRAME_SKIP};
use crate::game::rules::FASTEST_STRIDE_PX;
use crate::policy::spots::Spots;

/// The spots that steps of one length lead to. Spot 0 is where the chick starts.
#[derive(Clone, Copy)]
pub struct Ring {
    /// How many spots it has.
    pub count: usize,
    /// How many spots a step to the right moves.
    step: usize,
    /// Multiplying by this and dropping [`Ring::SHIFT`] bits divides by the pixels between spots.
    spots_per_px: u32,
}

impl Ring {
    /// Enough for that division to be exact over several boards.
    const SHIFT: u32 = 20;

    /// The ring for steps of `step_px`. All are worked out at compile time.
    #[inline(always)]
    pub fn of(step_px: i32) -> &'static Self {
        const LONGEST_STEP_PX: usize = (FASTEST_STRIDE_PX * MAX_FRAME_SKIP) as usize;
        static RINGS: [Ring; LONGEST_STEP_PX] = {
            let mut rings = [Ring::new(1); LONGEST_STEP_PX];
            let mut index = 0;
            while index < LONGEST_STEP_PX {
                rings[index] = Ring::new(index + 1);
                index += 1;
            }
            rings
        };
        &RINGS[step_px as usize - 1]
    }

    const fn new(step_px: usize) -> Self {
        let mut spacing_px = step_px;
        while !step_px.is_multiple_of(spacing_px)
            || !(BOARD_WIDTH_PX as usize).is_multiple_of(spacing_px)
        {
            spacing_px -= 1;
        }
        Self {
            count: BOARD_WIDTH_PX as usize / spacing_px,
            step: step_px / spacing_px,
            spots_per_px: (1u32 << Self::SHIFT).div_ceil(spacing_px as u32),
        }
    }

    /// Where `spots` are after a step of `action`.
    #[inline(always)]
    pub fn moved<const WORDS: usize>(&self, spots: Spots<WORDS>, action: usize) -> Spots<WORDS> {
        match action {
            0 => spots.turned(self.count - self.step, self.count),
            1 => spots,
            _ => spots.turned(self.step, self.count),
        }
    }

    /// Where the chicks of a step are at its end.
    #[inline(always)]
    pub fn gathered<const WORDS: usize>(&self, spots: &ByAction<WORDS>) -> Spots<WORDS> {
        self.moved(spots[0], 0).union(spots[1]).union(self.moved(spots[2], 2))
    }

    /// The spots from `left_px` to `right_px`, which are measured from spot 0. They are less than a
    /// board apart, and `left_px` is less than a board from spot 0.
    #[inline(always)]
    pub fn between<const WORDS: usize>(&self, left_px: i32, right_px: i32) -> Spots<WORDS> {
        let lap_px = if left_px <= 0 { BOARD_WIDTH_PX } else { 0 };
        let up_to = |px: i32| (((px + lap_px) as u32 * self.spots_per_px) >> Self::SHIFT) as usize;
        let before = up_to(left_px - 1);
        Spots::first(up_to(right_px) - before).turned(before + 1, self.count)
    }
}

/// Evaluates `$body` with `$words` as a constant that is large enough for the spots of `$ring`.
macro_rules! with_words {
    ($ring:expr, $words:ident => $body:expr) => {
        match $ring.count {
            ..64 => {
                const $words: usize = 1;
                $body
            }
            64..128 => {
                const $words: usize = 2;
                $body
            }
            _ => {
                const $words: usize = 6;
                $body
            }
        }
    };
}
pub(crate) use with_words;
