//! A level's white and storm clouds, and the launches from them.

use super::try_push;
use crate::error::Result;
use crate::game::level::LevelCloud;
use crate::game::motion::{HALF_BOARD_PX, PX};
use crate::game::tick::{STORM_DEPTH, TOLERANCE};
use crate::game::{Chick, Cloud, Kind, Physics};
use crate::policy::reach::{Airspace, MOST_CLOUDS_IN_A_FLIGHT, Parabola, Ring};

/// A board holds fewer white and storm clouds than this on either side of any one.
const NEIGHBOURS: usize = 16;

/// A state at the end of a step that held a launch, but for `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    /// The index of the cloud that launched the chick.
    pub cloud: u32,
    pub ticks_ago: i32,
    /// The best height as it will be at this flight's peak, above the cloud. Until then nothing
    /// below the chick matters, so states that differ only in the present best height are one.
    pub best: i32,
    /// The stomped storms on the board, with this cloud at bit [`NEIGHBOURS`].
    pub stomped: u32,
}

/// The start of a flight, measured from the top of the cloud that launched it.
pub struct Takeoff {
    launch: Launch,
    /// That top's height in the level.
    pub floor: i64,
    pub parabola: Parabola,
    pub airspace: Airspace,
    /// The clouds that it can meet, stomped ones too, and the index in the level of the first.
    clouds: [Cloud; MOST_CLOUDS_IN_A_FLIGHT],
    count: usize,
    first: usize,
}

impl Takeoff {
    #[inline(always)]
    pub fn clouds(&self) -> &[Cloud] {
        &self.clouds[..self.count]
    }
}

/// As much of a level as the search has reached.
pub struct Course {
    physics: Physics,
    pub frame_skip: i32,
    pub ring: &'static Ring,
    /// How high a launch carries the chick.
    jump: i32,
    clouds: Vec<LevelCloud>,
}

impl Course {
    pub fn new(physics: Physics, frame_skip: i32) -> Self {
        let ring = Ring::of(physics.stride_px * frame_skip);
        let jump = Parabola::new(physics, Chick::at_start(physics)).peak;
        Self { physics, frame_skip, ring, jump, clouds: Vec::new() }
    }

    /// The launch that begins an episode.
    pub fn start(&self) -> Launch {
        Launch { cloud: 0, ticks_ago: 0, best: self.jump, stomped: 0 }
    }

    /// No flight lands more than this many steps after the step of its launch.
    pub fn longest_flight_steps(&self) -> usize {
        let parabola = Parabola::new(self.physics, Chick::at_start(self.physics));
        (parabola.ticks_above(parabola.lowest_top - TOLERANCE).1 / self.frame_skip + 1) as usize
    }

    pub fn cloud_count(&self) -> usize {
        self.clouds.len()
    }

    /// Takes clouds from `level` until it has all that the flight from `launch` could meet.
    #[inline(always)]
    pub fn extend(
        &mut self,
        launch: Launch,
        level: &mut impl Iterator<Item = LevelCloud>,
    ) -> Result<()> {
        let missing = (launch.cloud as usize + NEIGHBOURS).saturating_sub(self.clouds.len());
        level.take(missing).try_for_each(|cloud| try_push(&mut self.clouds, cloud))
    }

    fn chick(&self, launch: Launch) -> Chick {
        let chick = Chick::at_start(self.physics).flown(self.physics, 0, launch.ticks_ago);
        Chick { best: launch.best, ..chick }
    }

    /// The chick's height in the level.
    #[inline(always)]
    pub fn height(&self, launch: Launch) -> i64 {
        self.clouds[launch.cloud as usize].top_px * i64::from(PX) + i64::from(self.chick(launch).y)
    }

    #[inline(always)]
    pub fn take_off(&self, launch: Launch) -> Takeoff {
        let (from, chick) = (launch.cloud as usize, self.chick(launch));
        let floor_px = self.clouds[from].top_px;
        let top = |cloud: &LevelCloud| (cloud.top_px - floor_px) as i32 * PX;
        let parabola = Parabola::new(self.physics, chick);
        let below = self.clouds[..from].iter().rev();
        let first = from - below.take_while(|cloud| top(cloud) >= parabola.lowest_top).count();
        let mut takeoff = Takeoff {
            launch,
            floor: floor_px * i64::from(PX),
            parabola,
            airspace: Airspace::new(&parabola, self.frame_skip),
            clouds: [Cloud::FAR_ABOVE; MOST_CLOUDS_IN_A_FLIGHT],
            count: 0,
            first,
        };
        let near = self.clouds[first..].iter();
        for cloud in near.take_while(|cloud| top(cloud) < parabola.peak + STORM_DEPTH) {
            let is_stomped = launch.stomped >> (first + takeoff.count + NEIGHBOURS - from) & 1 == 1;
            let cloud = Cloud::new(cloud.kind, cloud.x, (cloud.top_px - floor_px) as i32)
                .touched_if(is_stomped);
            takeoff.airspace.add(&parabola, cloud);
            takeoff.clouds[takeoff.count] = cloud;
            takeoff.count += 1;
        }
        takeoff
    }

    /// The state that follows when a flight lands on the cloud with index `near` among its own.
    #[inline(always)]
    pub fn relaunch(&self, takeoff: &Takeoff, near: usize, ticks_ago: i32) -> Launch {
        let (cloud, index) = (takeoff.clouds[near], takeoff.first + near);
        let best = (takeoff.launch.best - cloud.top()).max(self.jump);
        let mut stomped = u32::from(cloud.is(Kind::Storm)) << NEIGHBOURS;
        let mut before = takeoff.launch.stomped;
        while let Some(bit) = before.lowest_one() {
            before &= before - 1;
            let storm = takeoff.launch.cloud as usize + bit as usize - NEIGHBOURS;
            let top = (self.clouds[storm].top_px - self.clouds[index].top_px) as i32 * PX;
            if top >= best - HALF_BOARD_PX * PX {
                stomped |= 1 << (storm + NEIGHBOURS - index);
            }
        }
        Launch { cloud: index as u32, ticks_ago, best, stomped }
    }
}
