//! Game state to pixels, at any size.
//!
//! Each picture is drawn once at the canvas's scale. It is averaged down to a sprite for each
//! camera and each position within that camera's pixels where it is seen. A frame is then a copy
//! of the sky and a few integer blits.

mod art;
mod backdrop;
mod blit;
mod cache;
mod camera;
mod lens;
mod resample;
mod scene;
mod sprites;
mod theme;

pub use camera::Camera;
pub use lens::Colour;
pub use scene::{Look, Posture, Prop, REMNANT_TICKS, Scene};
