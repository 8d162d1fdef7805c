//! The pictures, at the canvas's scale. What is solid in the game fills its hit box and no more.

mod brush;
mod chick;
mod clouds;
mod glyphs;
mod sky;
mod tiles;

pub use brush::Picture;
pub use chick::chick;
pub use clouds::{REMNANT_FRAMES, STORM_FRAMES, gray_cloud, remnant, storm, white_cloud};
pub use glyphs::{GLYPH_ADVANCE_PX, GLYPHS, METRES_GLYPH, glyph};
pub use sky::{sky, sky_row};
pub use tiles::{goal, solid};
