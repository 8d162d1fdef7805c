//! The digits and the letter m, as rounded strokes.

use tiny_skia::{Path, PathBuilder, Pixmap, Transform};

use super::brush::{Brush, flat};

const GLYPHS: usize = 11;
pub const METRES_GLYPH: u8 = 10;
pub const WIDTH_PX: i32 = 24;
pub const GLYPH_ADVANCE_PX: usize = 16;

/// Points on a 10 × 18 grid. A stroke starts at its first point; each later pair of points is a
/// quadratic curve's control point and end.
const STROKES: [&[&[(u8, u8)]]; GLYPHS] = [
    &[&[(5, 0), (10, 0), (10, 9), (10, 18), (5, 18), (0, 18), (0, 9), (0, 0), (5, 0)]],
    &[&[(2, 4), (5, 2), (6, 0), (6, 9), (6, 18)]],
    &[&[(0, 4), (1, 0), (5, 0), (10, 0), (10, 5), (9, 9), (0, 18), (5, 18), (10, 18)]],
    &[&[
        (1, 2),
        (2, 0),
        (5, 0),
        (9, 0),
        (9, 4),
        (9, 8),
        (4, 8),
        (10, 8),
        (10, 13),
        (10, 18),
        (5, 18),
        (1, 18),
        (0, 15),
    ]],
    &[&[(10, 13), (5, 13), (0, 13), (4, 6), (8, 0), (8, 9), (8, 18)]],
    &[&[
        (9, 0),
        (5, 0),
        (2, 0),
        (2, 4),
        (1, 8),
        (10, 5),
        (10, 12),
        (10, 18),
        (5, 18),
        (1, 18),
        (0, 16),
    ]],
    &[&[
        (8, 0),
        (0, 1),
        (0, 12),
        (0, 18),
        (5, 18),
        (10, 18),
        (10, 12),
        (10, 7),
        (5, 7),
        (1, 7),
        (0, 12),
    ]],
    &[&[(0, 0), (5, 0), (10, 0), (5, 8), (4, 18)]],
    &[
        &[(5, 8), (1, 8), (1, 4), (1, 0), (5, 0), (9, 0), (9, 4), (9, 8), (5, 8)],
        &[(5, 8), (0, 8), (0, 13), (0, 18), (5, 18), (10, 18), (10, 13), (10, 8), (5, 8)],
    ],
    &[&[
        (2, 18),
        (10, 17),
        (10, 6),
        (10, 0),
        (5, 0),
        (0, 0),
        (0, 6),
        (0, 11),
        (5, 11),
        (9, 11),
        (10, 6),
    ]],
    &[
        &[(5, 18), (5, 13), (5, 8)],
        &[(5, 11), (6, 8), (8, 8), (11, 8), (11, 11), (11, 14), (11, 18)],
        &[(11, 11), (12, 8), (14, 8), (17, 8), (17, 11), (17, 14), (17, 18)],
    ],
];

fn outline(glyph: usize) -> Option<Path> {
    let mut path = PathBuilder::new();
    for stroke in STROKES[glyph] {
        path.move_to(stroke[0].0.into(), stroke[0].1.into());
        for &[control, end] in stroke[1..].as_chunks().0 {
            path.quad_to(control.0.into(), control.1.into(), end.0.into(), end.1.into());
        }
    }
    path.finish()
}

pub fn glyph(glyph: usize) -> Pixmap {
    let mut brush = Brush::new(WIDTH_PX, 26);
    brush.transform = Transform::from_translate(4.0, 4.0);
    brush.stroke(outline(glyph), 6.0, &flat([28, 44, 104]));
    brush.stroke(outline(glyph), 3.0, &flat([255; 3]));
    brush.finish()
}
