//! What an observation is made of, and the buffers that take observations.

use std::sync::Arc;

use super::frame_stack::check_depth;
use crate::error::{Result, ensure};
use crate::render::Camera;

/// How games are observed. The default is one frame of the world's floats.
#[derive(Clone)]
pub struct View {
    camera: Option<Arc<Camera>>,
    frame_stack: usize,
    channels_first: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { camera: None, frame_stack: 1, channels_first: false }
    }
}

impl View {
    /// Frames are pixels if there is a `camera`, and else floats. An observation holds the last
    /// `frame_stack` frames, oldest first along the axis of channels, with zeros before an
    /// episode's start. That axis is the last, unless `channels_first`.
    pub fn new(
        camera: Option<Arc<Camera>>,
        frame_stack: usize,
        channels_first: bool,
    ) -> Result<Self> {
        check_depth(frame_stack)?;
        ensure!(
            camera.is_some() || !channels_first,
            "channels_first is for pictures: give obs_type=\"rgb\" or \"grayscale\""
        );
        Ok(Self { camera, frame_stack, channels_first })
    }

    /// The camera, if frames are pixels.
    #[inline]
    pub fn camera(&self) -> Option<&Camera> {
        self.camera.as_deref()
    }

    /// Frames in an observation.
    pub fn frame_stack(&self) -> usize {
        self.frame_stack
    }

    /// Whether pictures have their channels before their rows.
    pub fn channels_first(&self) -> bool {
        self.channels_first
    }

    #[inline]
    pub(super) fn element_bytes(&self) -> usize {
        if self.camera.is_some() { 1 } else { size_of::<f32>() }
    }

    /// Whether an observation is the world's floats, as they are.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.camera.is_none() && self.frame_stack == 1
    }

    /// Whether an observation's bytes differ from those of its newest frame.
    pub(super) fn rearranges(&self) -> bool {
        let has_colours = self.camera().is_some_and(|camera| camera.shape()[2] > 1);
        self.frame_stack > 1 || self.channels_first && has_colours
    }
}

/// A buffer with one observation a game.
#[derive(Default)]
pub enum Observations<'a> {
    /// None are wanted.
    #[default]
    None,
    /// For a view without a camera.
    Floats(&'a mut [f32]),
    /// For a view with one.
    Pixels(&'a mut [u8]),
}

impl<'a> Observations<'a> {
    /// Bytes as a buffer of pixels, or of floats.
    ///
    /// # Panics
    /// If they are to be floats, and are not aligned or are not whole.
    #[inline]
    pub fn from_bytes(bytes: &'a mut [u8], is_pixels: bool) -> Self {
        if is_pixels { Self::Pixels(bytes) } else { Self::Floats(as_floats(bytes)) }
    }

    /// The same buffer, for one call.
    #[inline]
    pub fn reborrow(&mut self) -> Observations<'_> {
        self.rows(0..1, 1)
    }

    /// Some of the buffer's `count` rows.
    ///
    /// # Panics
    /// If they reach beyond the last.
    #[inline]
    pub fn rows(&mut self, rows: std::ops::Range<usize>, count: usize) -> Observations<'_> {
        let part = |len: usize| rows.start * (len / count)..rows.end * (len / count);
        match self {
            Self::None => Observations::None,
            Self::Floats(all) => Observations::Floats({
                let part = part(all.len());
                &mut all[part]
            }),
            Self::Pixels(all) => Observations::Pixels({
                let part = part(all.len());
                &mut all[part]
            }),
        }
    }
}

/// The floats that these bytes were cast from.
#[inline]
pub(super) fn as_floats(bytes: &mut [u8]) -> &mut [f32] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}
