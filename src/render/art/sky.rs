//! The skies. The day's is one tall strip that slides by more slowly than the clouds.

use tiny_skia::Pixmap;

use super::brush::{Brush, faded, gradient};
use crate::game::motion::BOARD_WIDTH_PX;
use crate::game::random::{Draws, hash};
use crate::render::lens::BOARD_HEIGHT_PX;

/// The strip is this much taller than the board.
const TRAVEL_PX: i32 = 1500;
const HEIGHT_PX: i32 = TRAVEL_PX + BOARD_HEIGHT_PX;
const PARALLAX: i64 = 8;

/// The strip's row at the top of the board.
#[inline(always)]
pub fn day_sky_row(altitude_px: i64) -> i32 {
    TRAVEL_PX - (altitude_px / PARALLAX).min(TRAVEL_PX.into()) as i32
}

/// Its luma stays between a storm's and a gray cloud's wherever clouds can be.
pub fn day_sky() -> Pixmap {
    let (width, height) = (BOARD_WIDTH_PX as f32, HEIGHT_PX as f32);
    let mut brush = Brush::new(BOARD_WIDTH_PX, HEIGHT_PX);
    let colours = [
        [84, 72, 164],
        [82, 80, 180],
        [74, 92, 194],
        [60, 108, 208],
        [52, 126, 222],
        [62, 150, 236],
        [150, 208, 248],
    ];
    brush.block((0.0, 0.0), (width, height), &gradient(0.0, height, &colours));
    stars(&mut brush);
    let hills = [
        ([128, 190, 214], [(40.0, 130.0, 84.0), (210.0, 120.0, 66.0), (350.0, 110.0, 80.0)]),
        ([112, 190, 150], [(-10.0, 110.0, 46.0), (150.0, 130.0, 36.0), (310.0, 120.0, 50.0)]),
    ];
    for (colour, humps) in hills {
        for (x, half_width, rise) in humps {
            brush.oval((x, height + 10.0), (half_width, rise + 10.0), &faded(colour, 1.0));
        }
    }
    brush.finish()
}

/// It stands still, so that it tells nothing of the game.
pub fn night_sky() -> Pixmap {
    let (width, height) = (BOARD_WIDTH_PX as f32, BOARD_HEIGHT_PX as f32);
    let mut brush = Brush::new(BOARD_WIDTH_PX, BOARD_HEIGHT_PX);
    brush.block((0.0, 0.0), (width, height), &gradient(0.0, height, &[[10, 12, 36], [26, 34, 78]]));
    stars(&mut brush);
    brush.finish()
}

/// Stars that fade toward the ground.
fn stars(brush: &mut Brush) {
    for star in 0..150 {
        let mut draws = Draws(hash(7, star));
        let (x, y) = (draws.between(2, BOARD_WIDTH_PX - 2) as f32, draws.between(0, 1150) as f32);
        let radius = draws.between(7, 14) as f32 / 10.0;
        brush.disc((x, y), radius, &faded([255, 250, 235], 0.65 * (1.0 - y / 1150.0).sqrt()));
    }
}
