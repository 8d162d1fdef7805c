//! The three kinds of cloud at any width. Their brightness sets them apart, in gray too.

use tiny_skia::{BlendMode, Paint, Pixmap, Transform};

use super::brush::{Brush, Rgb, faded, flat, gradient};
use crate::game::Kind;
use crate::game::motion::CLOUD_HEIGHT_PX;

pub const STORM_FRAMES: u32 = 4;
pub const REMNANT_FRAMES: u32 = 6;
/// How far a remnant drifts beyond each side of its cloud.
pub const SPREAD_PX: i32 = 10;

pub const HEIGHT: f32 = CLOUD_HEIGHT_PX as f32;
/// Narrower clouds are this one, squeezed.
const NARROWEST: f32 = 28.0;
const GRAY: [Rgb; 3] = [[204, 205, 211], [164, 166, 178], [128, 131, 148]];
const STORM: [Rgb; 3] = [[46, 42, 68], [14, 12, 26], [8, 6, 16]];
const LIGHTNING: Rgb = [255, 226, 70];

#[derive(Clone, Copy)]
struct Puff {
    x: f32,
    y: f32,
    radius: f32,
}

/// A brush for a cloud's box plus a margin at each side, and the width to draw it at.
pub fn prepare(width_px: i32, margin_px: i32, height_px: i32) -> (Brush, f32) {
    // An even picture keeps an odd cloud centred.
    let mut brush = Brush::new(width_px + width_px % 2 + 2 * margin_px, height_px);
    let width = (width_px as f32).max(NARROWEST);
    let left = margin_px as f32 + (width_px % 2) as f32 / 2.0;
    brush.transform = Transform::from_row(width_px as f32 / width, 0.0, 0.0, 1.0, left, 0.0);
    (brush, width)
}

/// Two rows of puffs that touch all four sides of the box.
fn puffs(width: f32) -> Vec<Puff> {
    let row = |inset: f32, spacing: f32| {
        let gaps = ((width - 2.0 * inset) / spacing).round().max(1.0);
        (0..=gaps as usize)
            .map(move |index| (index, inset + (width - 2.0 * inset) * index as f32 / gaps))
    };
    let upper = row((width * 0.26).clamp(11.0, 15.0), 15.0).map(|(index, x)| {
        let (radius, dip) = [(10.0, 1.0), (11.0, 0.0), (9.5, 1.5)][index % 3];
        Puff { x, y: radius + dip, radius }
    });
    let lower = row(9.5, 13.5).map(|(_, x)| Puff { x, y: HEIGHT - 9.5, radius: 9.5 });
    upper.chain(lower).collect()
}

fn billow(brush: &mut Brush, width: f32, rim: Rgb, fill: &Paint, sheen: &Paint) {
    for puff in puffs(width) {
        brush.disc((puff.x, puff.y), puff.radius, &flat(rim));
    }
    for puff in puffs(width) {
        brush.disc((puff.x, puff.y), puff.radius - 1.0, fill);
    }
    for puff in puffs(width) {
        brush.disc((puff.x - 1.0, puff.y - 2.2), puff.radius - 3.6, sheen);
    }
}

pub fn white_cloud(width_px: i32) -> Pixmap {
    let (mut brush, width) = prepare(width_px, 0, CLOUD_HEIGHT_PX);
    let fill = gradient(8.0, HEIGHT, &[[255; 3], [246, 250, 255], [212, 228, 250]]);
    billow(&mut brush, width, [196, 216, 246], &fill, &faded([255; 3], 0.75));
    brush.finish()
}

/// Loose lumps, with sky between them.
fn lumps(width: f32) -> impl Iterator<Item = Puff> {
    puffs(width).into_iter().map(move |puff| {
        let radius = puff.radius - 2.2;
        let x = radius + (puff.x - 9.5) * (width - 2.0 * radius) / (width - 19.0);
        Puff { x, y: if puff.y < HEIGHT / 2.0 { puff.y - 2.2 } else { puff.y + 2.2 }, radius }
    })
}

fn lump(
    brush: &mut Brush,
    Puff { x, y, radius }: Puff,
    [light, body, rim]: [Rgb; 3],
    opacity: f32,
) {
    brush.disc((x, y), radius, &faded(rim, opacity));
    brush.disc((x, y - 0.2), radius - 0.9, &faded(body, opacity));
    brush.disc((x - 0.15 * radius, y - 0.25 * radius), 0.55 * radius, &faded(light, opacity));
}

/// The lines along which a gray cloud breaks.
pub fn cracks(width: f32) -> impl Iterator<Item = [(f32, f32); 5]> {
    let pieces = (width / 20.0).round().max(2.0);
    (1..pieces as usize).map(move |crack| {
        let (x, lean) = (width * crack as f32 / pieces, [1.0, -1.0][crack % 2]);
        let zigzag = [(1.0, -1.0), (-2.5, 8.0), (2.5, 13.0), (-2.0, 20.0), (1.5, 29.0)];
        zigzag.map(|(dx, y)| (x + lean * dx, y))
    })
}

/// A dull cloud that has already cracked through.
pub fn gray_cloud(width_px: i32) -> Pixmap {
    let (mut brush, width) = prepare(width_px, 0, CLOUD_HEIGHT_PX);
    billow(&mut brush, width, GRAY[2], &gradient(0.0, HEIGHT, &GRAY[..2]), &faded(GRAY[0], 0.5));
    let cut = Paint { blend_mode: BlendMode::Clear, ..Paint::default() };
    for zigzag in cracks(width) {
        brush.line(&zigzag, 3.2, &Paint { blend_mode: BlendMode::SourceAtop, ..flat(GRAY[2]) });
        brush.line(&zigzag, 1.6, &cut);
    }
    brush.finish()
}

/// The outlines of a storm's lightning, moved right by `shift`.
pub fn bolts(width: f32, shift: f32) -> impl Iterator<Item = [(f32, f32); 7]> {
    const OUTLINE: [(f32, f32); 7] = [
        (1.0, 4.0),
        (-5.0, 16.0),
        (-1.0, 16.0),
        (-3.5, 27.0),
        (5.5, 12.5),
        (1.2, 12.5),
        (5.0, 4.0),
    ];
    let count = (width / 50.0).round().max(1.0);
    (0..count as usize).map(move |bolt| {
        let x = width * (bolt as f32 + 0.5) / count + shift;
        OUTLINE.map(|(dx, y)| (x + 0.85 * dx, y))
    })
}

pub fn storm(width_px: i32, frame: usize) -> Pixmap {
    let (mut brush, width) = prepare(width_px, 0, CLOUD_HEIGHT_PX);
    let (fill, flashing) = (gradient(0.0, HEIGHT, &STORM[..2]), frame == 0);
    let sheen = faded([120, 110, 170], if flashing { 0.25 } else { 0.1 });
    billow(&mut brush, width, STORM[2], &fill, &sheen);
    for outline in bolts(width, [0.0, 0.0, 1.5, 1.5][frame]) {
        brush.line(&outline, 3.0, &faded(LIGHTNING, if flashing { 0.2 } else { 0.0 }));
        brush.polygon(&outline, &flat(if flashing { [255, 252, 215] } else { LIGHTNING }));
    }
    brush.finish()
}

/// The lumps of a cloud that is gone: they drift apart, drop, shrink and fade.
pub fn remnant(width_px: i32, kind: Kind, frame: usize) -> Pixmap {
    const DROP_PX: i32 = 34;
    let (mut brush, width) = prepare(width_px, SPREAD_PX, CLOUD_HEIGHT_PX + DROP_PX);
    let progress = (frame + 1) as f32 / REMNANT_FRAMES as f32;
    for (index, Puff { x, y, radius }) in lumps(width).enumerate() {
        let weight = [1.0, 0.55, 0.8, 0.4][index % 4];
        let puff = Puff {
            x: x + (2.0 * x / width - 1.0) * SPREAD_PX as f32 * progress.sqrt(),
            y: y + DROP_PX as f32 * weight * progress,
            radius: radius * (0.8 - 0.5 * progress),
        };
        let opacity = 0.9 - 0.7 * progress;
        lump(&mut brush, puff, if kind == Kind::Storm { STORM } else { GRAY }, opacity);
        if kind == Kind::Storm {
            brush.disc((puff.x + 4.0, y + 8.0 * progress), 1.6, &faded(LIGHTNING, opacity));
        }
    }
    brush.finish()
}
