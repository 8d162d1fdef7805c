//! The last clouds to go, which the renderer shows coming apart.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, ensure};
use crate::game::motion::BOARD_WIDTH_PX;
use crate::game::{Cloud, Kind};

/// The lowest top that is remembered.
const LOWEST_PX: i32 = -400;

/// The two latest clouds to go, newest first.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[serde(try_from = "[Option<SavedRemnant>; 2]", into = "[Option<SavedRemnant>; 2]")]
#[repr(C)]
pub struct Vanished([Remnant; 2]);

/// A cloud that is gone. White ones never go, so a white one, such as zero, stands for none.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Remnant {
    pub cloud: Cloud,
    /// The chick's clock at the end of the step in which it went.
    pub clock: u32,
}

impl Default for Remnant {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl Vanished {
    pub fn remnants(&self) -> impl Iterator<Item = &Remnant> {
        self.0.iter().filter(|remnant| remnant.cloud.kind() != Kind::White)
    }

    pub fn push(&mut self, cloud: Cloud, clock: u32) {
        self.0 = [Remnant { cloud: cloud.touched(), clock }, self.0[0]];
    }

    /// Follows the origin up by `px`, and forgets what is then far below it.
    pub fn lower(&mut self, px: i32) {
        for remnant in &mut self.0 {
            let stays =
                remnant.cloud.kind() != Kind::White && remnant.cloud.top_px() - px > LOWEST_PX;
            *remnant = if stays {
                Remnant { cloud: remnant.cloud.lowered(px), ..*remnant }
            } else {
                Remnant::default()
            };
        }
    }

    #[inline(always)]
    pub fn check(&self, highest_px: i32) -> Result<()> {
        for Remnant { cloud, .. } in self.0 {
            ensure!(
                cloud.x() < BOARD_WIDTH_PX && (LOWEST_PX..=highest_px).contains(&cloud.top_px()),
                "a vanished cloud is out of range"
            );
        }
        Ok(())
    }
}

/// A remnant in a snapshot.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SavedRemnant {
    kind: Kind,
    x: i16,
    top_px: i32,
    clock: u32,
}

impl From<Vanished> for [Option<SavedRemnant>; 2] {
    fn from(vanished: Vanished) -> Self {
        vanished.0.map(|Remnant { cloud, clock }| {
            let (kind, x, top_px) = (cloud.kind(), cloud.x() as i16, cloud.top_px());
            (kind != Kind::White).then_some(SavedRemnant { kind, x, top_px, clock })
        })
    }
}

impl TryFrom<[Option<SavedRemnant>; 2]> for Vanished {
    type Error = Error;

    fn try_from(saved: [Option<SavedRemnant>; 2]) -> Result<Self> {
        let mut vanished = Self::default();
        for (remnant, saved) in vanished.0.iter_mut().zip(saved) {
            let Some(SavedRemnant { kind, x, top_px, clock }) = saved else { continue };
            let cloud = Cloud::checked(kind, x.into(), top_px).filter(|_| kind != Kind::White);
            let cloud =
                cloud.ok_or_else(|| Error::Invalid("a vanished cloud is out of range".into()))?;
            *remnant = Remnant { cloud: cloud.touched(), clock };
        }
        Ok(vanished)
    }
}
