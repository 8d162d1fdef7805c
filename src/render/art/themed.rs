//! The clouds and the chick of themes, in gray: white stands for a body, and black for its marks.
//!
//! Any kind of cloud may have any shape, so the marks tell them apart: a gray cloud has cracks and
//! a storm has lightning, both wide enough to see at 64 × 64.

use tiny_skia::{BlendMode, Paint, Pixmap};

use super::brush::flat;
use super::clouds::{HEIGHT, bolts, cracks, prepare};
use crate::game::Kind;
use crate::game::motion::CLOUD_HEIGHT_PX;
use crate::render::lens::{byte, luma};

/// How many shapes a cloud may have: each upper edge with each lower one.
pub const SHAPES: u8 = (UPPER_EDGES.len() * LOWER_EDGES.len()) as u8;

const UPPER_EDGES: [Edge; 4] = [Edge::Flat, Edge::Puffs(20.0), Edge::Teeth(15.0), Edge::Arc];
const LOWER_EDGES: [Edge; 4] = [Edge::Flat, Edge::Puffs(30.0), Edge::Legs(20.0), Edge::Keel];

/// The outline of a cloud's top or bottom. A number is about how often it repeats, in pixels.
#[derive(Clone, Copy)]
enum Edge {
    Flat,
    Puffs(f32),
    Teeth(f32),
    Legs(f32),
    Arc,
    Keel,
}

impl Edge {
    /// How far it lies inside the cloud's box at `x`.
    fn inset(self, x: f32, width: f32) -> f32 {
        // From 0 in the middle of a repeat to 1 at its ends.
        let off_centre = |period: f32| {
            let repeats = (width / period).round().max(1.0);
            (2.0 * (x / width * repeats).fract() - 1.0).abs()
        };
        let round = |off: f32| 1.0 - (1.0 - off * off).sqrt();
        match self {
            Self::Flat => 0.0,
            Self::Puffs(period) => 8.0 * round(off_centre(period)),
            Self::Teeth(period) => 7.0 * (1.3 * off_centre(period) - 0.3).max(0.0),
            Self::Legs(period) => 6.0 * f32::from(off_centre(period) < 0.45),
            Self::Arc => 13.0 * round(off_centre(width)),
            Self::Keel => 11.0 * (1.4 * off_centre(width) - 0.4).max(0.0),
        }
    }
}

pub fn cloud(width_px: i32, kind: Kind, shape: u8) -> Pixmap {
    let (mut brush, width) = prepare(width_px, 0, CLOUD_HEIGHT_PX);
    let (upper, lower) =
        (usize::from(shape) / LOWER_EDGES.len(), usize::from(shape) % LOWER_EDGES.len());
    let across = (0..=width as i32).map(|x| x as f32);
    let top = across.clone().map(|x| (x, UPPER_EDGES[upper].inset(x, width)));
    let bottom = across.rev().map(|x| (x, HEIGHT - LOWER_EDGES[lower].inset(x, width)));
    brush.polygon(&top.chain(bottom).collect::<Vec<_>>(), &flat([255; 3]));

    let mark = Paint { blend_mode: BlendMode::SourceAtop, ..flat([0; 3]) };
    match kind {
        // These marks have the body's luma, so they show only in colour.
        Kind::White => match (upper + lower) % 4 {
            0 => {}
            1 => brush.block((0.0, HEIGHT / 2.0), (width, HEIGHT), &mark),
            2 => brush.oval((width / 2.0, HEIGHT / 2.0), (width / 4.0, HEIGHT / 3.0), &mark),
            _ => brush.polygon(&[(0.0, 0.0), (width, HEIGHT), (0.0, HEIGHT)], &mark),
        },
        Kind::Gray => cracks(width).for_each(|crack| brush.line(&crack, 4.0, &mark)),
        Kind::Storm => {
            for bolt in bolts(width, 0.0) {
                brush.line(&bolt, 2.0, &mark);
                brush.polygon(&bolt, &mark);
            }
        }
    }
    brush.finish()
}

/// A picture whose light colours are white, and whose dark ones are black.
pub fn without_colour(mut picture: Pixmap) -> Pixmap {
    const BLACK_LUMA: f32 = 70.0;
    const WHITE_LUMA: f32 = 180.0;
    for [rgb @ .., alpha] in picture.data_mut().as_chunks_mut::<4>().0 {
        let (luma, alpha) = (luma(rgb.map(f32::from)), f32::from(*alpha));
        let stretched = (255.0 * luma - BLACK_LUMA * alpha) / (WHITE_LUMA - BLACK_LUMA);
        *rgb = [byte(stretched.min(alpha)); 3];
    }
    picture
}
