//! What there is to see in one game: the renderer's whole input.

use crate::game::Kind;

/// How long a cloud is seen to come apart.
pub const REMNANT_TICKS: u32 = 24;

/// How a prop looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// A cloud that is there.
    Cloud(Kind),
    /// A cloud that went this many ticks ago.
    Remnant(Kind, u32),
    /// A solid tile.
    Solid,
    /// A goal tile.
    Goal,
}

/// Something other than the chick.
#[derive(Debug, Clone, Copy)]
pub struct Prop {
    /// What to draw.
    pub look: Look,
    /// Its centre.
    pub x: i32,
    /// Its top, above the middle of the board.
    pub top_px: i32,
}

/// What the chick is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Posture {
    /// On its way up.
    #[default]
    Rising,
    /// On its way down.
    Falling,
    /// At rest on a tile.
    Standing,
    /// Killed by a storm.
    Struck,
}

/// One game, in whole pixels.
#[derive(Debug, Clone, Default)]
pub struct Scene {
    /// Back to front.
    pub props: Vec<Prop>,
    /// The width of every cloud.
    pub cloud_width_px: i32,
    /// The chick's centre.
    pub chick_x: i32,
    /// Its feet, above the middle of the board.
    pub chick_y_px: i32,
    /// What it is doing.
    pub posture: Posture,
    /// Which way it looks.
    pub faces_left: bool,
    /// Ticks since the start, wrapping.
    pub clock: u32,
    /// The best height, in whole metres.
    pub height: u64,
    /// The middle of the board above the ground, with the start height.
    pub altitude_px: i64,
    /// The level's id, if it has a look of its own.
    pub theme: Option<u64>,
    /// Whether it is night between flashes, when only the chick shows and there are no props.
    pub dark: bool,
    /// The middle of the board above the game's origin.
    pub(crate) camera_px: i32,
}
