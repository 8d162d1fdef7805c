//! Any text is refused with a line, or is a map on which the chick never enters a solid tile.
#![no_main]

use cloudhop::game::Outcome;
use cloudhop::game::tiles::{Climber, Course, Map, TileRules};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let map = match Map::parse(&String::from_utf8_lossy(bytes)) {
        Ok(map) => map,
        Err(error) => return assert!(error.to_string().starts_with("line ")),
    };
    let (physics, mut choices) = (TileRules::default().physics(), crc32fast::hash(bytes));
    for auto_jump in [false, true] {
        let course = Course { map: &map, physics, auto_jump };
        let mut climber = Climber::at_start(course);
        for _ in 0..50 {
            choices = choices.wrapping_mul(747_796_405).wrapping_add(1);
            let (outcome, _) = climber.step(course, (choices >> 24) as i32 % 6, 4, |_| {});
            assert!(!climber.is_in_solid(&map));
            if outcome != Outcome::Playing {
                break;
            }
        }
    }
});
