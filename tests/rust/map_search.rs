//! How the search of a map ends, and that the generator relies on it.

use std::sync::atomic::AtomicBool;

use cloudhop::Error;
use cloudhop::env::{Config, Settings, Tiles};
use cloudhop::game::tiles::{Map, TileRules};
use cloudhop::generator::MapGenerator;
use cloudhop::policy::{Verdict, search_map, solve_map};

fn corridor() -> Config<Tiles> {
    let world = Tiles::new(vec![Map::parse("#@.....*#\n#########").unwrap()], false).unwrap();
    Config::new(world, TileRules::default(), Settings::default())
}

#[test]
fn the_search_and_the_generator_stop_when_asked() {
    let generator = MapGenerator::new(0, true, 0.0..=1.0).unwrap();
    for stop in [false, true] {
        let (flag, error) = (AtomicBool::new(stop), stop.then_some(Error::Stopped));
        assert_eq!(solve_map(&corridor(), 0, &flag).err(), error);
        assert_eq!(generator.map(0, &flag).err(), error);
    }
}

#[test]
fn a_search_that_gives_up_claims_nothing() {
    let verdict = |most| search_map(&corridor(), 0, most, &AtomicBool::new(false)).unwrap().0;
    assert_eq!([verdict(10), verdict(100_000)], [Verdict::Undecided, Verdict::Reached]);
}
