//! The chick, in its 32 px box, with its feet on the bottom edge.

use tiny_skia::{Pixmap, Transform};

use super::brush::{Brush, Rgb, faded, flat, gradient};
use crate::game::motion::CHICK_SIZE_PX;
use crate::render::Posture;

const OUTLINE: Rgb = [150, 96, 10];
const ORANGE: Rgb = [250, 130, 30];
const INK: Rgb = [40, 28, 24];

pub fn chick(posture: Posture, faces_left: bool) -> Pixmap {
    let mut brush = Brush::new(CHICK_SIZE_PX, CHICK_SIZE_PX);
    if faces_left {
        brush.transform = Transform::from_row(-1.0, 0.0, 0.0, 1.0, CHICK_SIZE_PX as f32, 0.0);
    }
    let feathers = match posture {
        Posture::Struck => [[190, 170, 110], [130, 105, 60]],
        _ => [[255, 236, 100], [252, 196, 36]],
    };
    legs(&mut brush, posture);
    body(&mut brush, posture, feathers);
    face(&mut brush, posture);
    brush.finish()
}

fn legs(brush: &mut Brush, posture: Posture) {
    for side in [-1.0, 1.0] {
        let at = |out: f32, y: f32| (16.0 + side * out, y);
        let leg = match posture {
            Posture::Rising => [at(4.0, 24.0), at(3.5, 28.5), at(5.0, 31.0)],
            _ => [at(4.5, 24.0), at(6.5, 31.0), at(10.5, 31.0)],
        };
        brush.line(&leg, 2.0, &flat(ORANGE));
    }
}

fn body(brush: &mut Brush, posture: Posture, feathers: [Rgb; 2]) {
    let (outline, fill) = (flat(OUTLINE), gradient(4.0, 28.0, &feathers));
    let airborne = matches!(posture, Posture::Falling | Posture::Struck);
    let (half_width, half_height) =
        if posture == Posture::Rising { (11.0, 12.0) } else { (12.0, 11.0) };
    for (grow, paint) in [(1.0, &outline), (0.0, &fill)] {
        let lean = if posture == Posture::Rising { -2.5 } else { 0.0 };
        for tip in [12.5, 16.0, 19.5] {
            brush.line(&[(16.0, 7.0), (tip + lean, 2.0)], 1.8 + 2.0 * grow, paint);
        }
        if airborne {
            for (root, tip) in [(8.0, 3.2), (24.0, 28.8)] {
                brush.line(&[(root, 15.0), (tip, 6.0)], 4.4 + 2.0 * grow, paint);
            }
        }
        brush.line(&[(7.0, 21.0), (2.4, 19.0)], 2.8 + 2.0 * grow, paint);
        brush.oval((16.0, 16.5), (half_width + grow, half_height + grow), paint);
    }
    brush.oval((18.0, 22.0), (6.5, 4.2), &faded([255, 250, 205], 0.6));
    if !airborne {
        let wing = [(12.0, 18.0), (9.5, 22.5)];
        brush.line(&wing, 6.6, &faded(OUTLINE, 0.55));
        brush.line(&wing, 5.2, &flat(feathers[1]));
    }
}

fn face(brush: &mut Brush, posture: Posture) {
    let (ink, beak) = (flat(INK), flat(ORANGE));
    let lift = if posture == Posture::Rising { -1.5 } else { 0.0 };
    brush.oval((18.0, 18.0 + lift), (2.4, 1.6), &faded([255, 120, 90], 0.55));
    if posture == Posture::Struck {
        brush.line(&[(18.5, 10.5), (23.5, 15.5)], 1.6, &ink);
        brush.line(&[(23.5, 10.5), (18.5, 15.5)], 1.6, &ink);
    } else {
        brush.oval((21.0, 13.0 + lift), (2.2, 2.7), &ink);
        brush.disc((21.7, 12.0 + lift), 0.9, &flat([255; 3]));
    }
    if matches!(posture, Posture::Falling | Posture::Struck) {
        brush.polygon(&[(25.0, 13.5), (32.0, 14.5), (25.0, 17.5)], &beak);
        brush.polygon(&[(25.0, 17.0), (30.8, 20.5), (24.5, 20.5)], &beak);
    } else {
        brush
            .polygon(&[(24.5, 13.0 + lift), (32.0, 15.5 + 1.5 * lift), (24.5, 19.0 + lift)], &beak);
    }
}
