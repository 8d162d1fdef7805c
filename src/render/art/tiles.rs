//! The tiles of a map that are not clouds.

use tiny_skia::Pixmap;

use super::brush::{Brush, faded, flat, gradient};
use crate::game::tiles::TILE_PX;

pub fn solid() -> Pixmap {
    let (mut brush, side) = (Brush::new(TILE_PX, TILE_PX), TILE_PX as f32);
    brush.block((0.0, 0.0), (side, side), &flat([104, 66, 46]));
    for (left, top, width) in [(1.0, 1.0, 38.0), (0.0, 21.0, 19.0), (21.0, 21.0, 19.0)] {
        let face = gradient(top, top + 18.0, &[[186, 126, 82], [156, 100, 64]]);
        brush.block((left, top), (width, 18.0), &face);
        brush.block((left, top), (width, 2.0), &faded([255, 225, 180], 0.35));
    }
    brush.finish()
}

pub fn goal() -> Pixmap {
    let mut brush = Brush::new(TILE_PX, TILE_PX);
    brush.disc((20.0, 20.0), 20.0, &faded([255, 240, 170], 0.3));
    let half = [(0.0, 4.0), (4.9, 14.2), (16.0, 15.8), (7.9, 23.6), (9.9, 34.7), (0.0, 29.4)];
    let right = half.iter().map(|&(dx, y)| (20.0 + dx, y));
    let star: Vec<_> = right.chain(half.iter().rev().map(|&(dx, y)| (20.0 - dx, y))).collect();
    brush.line(&star, 3.0, &flat([200, 70, 60]));
    brush.polygon(&star, &gradient(4.0, 35.0, &[[255, 245, 150], [255, 160, 50]]));
    brush.finish()
}
