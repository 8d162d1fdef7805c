//! Game state to pixels, at any size.
//!
//! Each sprite is drawn once at the canvas's scale, and averaged down once for each sub-pixel
//! position at a camera's. A frame is then a copy of the sky and a few integer blits.

mod art;
mod blit;
mod camera;
mod resample;
mod scene;
mod sprites;

pub use camera::{Camera, Colour};
pub use scene::{Look, Posture, Prop, REMNANT_TICKS, Scene};
