//! The patterns that a theme's backdrop is layered from. Only their alpha counts.
//!
//! Each is as large as the board, and joins up with itself across both pairs of edges.

use tiny_skia::{Paint, Pixmap, Transform};

use super::brush::{Brush, flat};
use crate::game::motion::BOARD_WIDTH_PX;
use crate::game::random::{Draws, hash};
use crate::render::lens::BOARD_HEIGHT_PX;

/// The first patterns are smooth waves, which shade the sky.
pub const WAVES: u8 = 15;
/// The rest scatter one motif, at one of its sizes.
pub const PATTERNS: u8 = WAVES + (MOTIFS.len() * SIZES_PX.len()) as u8;

const SIZES_PX: [i32; 4] = [15, 24, 40, 66];
const WIDTH: f32 = BOARD_WIDTH_PX as f32;
const HEIGHT: f32 = BOARD_HEIGHT_PX as f32;

/// Draws one thing round the origin, and no further than [`REACH`] from it.
type Motif = fn(&mut Brush, &Paint);
const REACH: f32 = 3.0;

const ZIGZAG: [(f32, f32); 5] = [(-2.4, 0.5), (-1.2, -0.5), (0.0, 0.5), (1.2, -0.5), (2.4, 0.5)];
const CROSS: [(f32, f32); 5] = [(-1.3, 0.0), (1.3, 0.0), (0.0, 0.0), (0.0, -1.3), (0.0, 1.3)];

/// Each motif, with about the area that it covers.
const MOTIFS: [(Motif, f32); 12] = [
    (|brush, paint| brush.disc((0.0, 0.0), 1.0, paint), 3.1),
    // Far clouds, which hold nobody up.
    (|brush, paint| brush.oval((0.0, 0.0), (1.6, 0.7), paint), 3.5),
    (|brush, paint| brush.block((-2.0, -0.6), (4.0, 1.2), paint), 4.8),
    (|brush, paint| brush.block((-0.5, -2.8), (1.0, 5.6), paint), 5.6),
    (|brush, paint| brush.block((-1.0, -1.0), (2.0, 2.0), paint), 4.0),
    (|brush, paint| brush.polygon(&[(0.0, -1.5), (1.6, 1.0), (-1.6, 1.0)], paint), 4.0),
    (|brush, paint| brush.polygon(&[(0.0, -1.7), (1.0, 0.0), (0.0, 1.7), (-1.0, 0.0)], paint), 3.4),
    (|brush, paint| brush.line(&[(-1.6, 2.4), (1.6, -2.4)], 0.6, paint), 3.7),
    (|brush, paint| brush.line(&[(-2.4, -1.4), (2.4, 1.4)], 0.7, paint), 4.3),
    (|brush, paint| brush.line(&ZIGZAG, 0.6, paint), 4.0),
    (|brush, paint| brush.line(&CROSS, 0.7, paint), 3.9),
    (|brush, paint| brush.ring((0.0, 0.0), 1.3, 0.55, paint), 4.5),
];

pub fn pattern(pattern: u8) -> Pixmap {
    if pattern < WAVES { wave(pattern.into()) } else { scatter((pattern - WAVES).into()) }
}

fn wave(wave: i32) -> Pixmap {
    let (crests_across, crests_down) = (wave % 5 - 2, wave / 5 + 1);
    let mut picture = Brush::new(BOARD_WIDTH_PX, BOARD_HEIGHT_PX).finish();
    let rows = picture.data_mut().as_chunks_mut::<4>().0.chunks_mut(BOARD_WIDTH_PX as usize);
    for (y, row) in (0..).zip(rows) {
        for (x, pixel) in (0..).zip(row) {
            let turn =
                x * crests_across * 512 / BOARD_WIDTH_PX + y * crests_down * 512 / BOARD_HEIGHT_PX;
            let rise = ((turn & 511) - 256).abs();
            pixel[3] = ((rise * rise * (768 - 2 * rise)) >> 16).min(255) as u8;
        }
    }
    picture
}

fn scatter(number: usize) -> Pixmap {
    /// The share of the board that would be covered if no two things overlapped.
    const COVER: f32 = 0.22;
    let ((motif, area), size_px) =
        (MOTIFS[number / SIZES_PX.len()], SIZES_PX[number % SIZES_PX.len()]);
    let count = COVER * WIDTH * HEIGHT / (area * (size_px * size_px) as f32);
    let (mut brush, paint) = (Brush::new(BOARD_WIDTH_PX, BOARD_HEIGHT_PX), flat([255; 3]));
    for thing in 0..count.ceil() as u64 {
        let mut draws = Draws(hash(number as u64, thing));
        let (x, y) =
            (draws.between(1, BOARD_WIDTH_PX) as f32, draws.between(1, BOARD_HEIGHT_PX) as f32);
        let size = draws.between(size_px * 3 / 4, size_px * 5 / 4) as f32;
        let copies = |at: f32, span: f32| {
            let shows = move |at: &f32| (-REACH * size..span + REACH * size).contains(at);
            [at - span, at, at + span].into_iter().filter(shows)
        };
        for (x, y) in copies(x, WIDTH).flat_map(|x| copies(y, HEIGHT).map(move |y| (x, y))) {
            brush.transform = Transform::from_row(size, 0.0, 0.0, size, x, y);
            motif(&mut brush, &paint);
        }
    }
    brush.finish()
}
