//! Positions set by hand, with exact outcomes.

use cloudhop::game::motion::{PX, PX_PER_SECOND};
use cloudhop::game::tick::tick;
use cloudhop::game::{Chick, Cloud, Kind, Outcome, Physics, Rules};

fn physics() -> Physics {
    Rules::default().physics()
}

/// A chick at the top of the board's lower half, moving at `speed` px/s.
fn chick(x: i32, y_px: i32, speed: i32) -> Chick {
    Chick { x, y: y_px * PX, v: speed * PX_PER_SECOND, best: y_px * PX }
}

/// Plays until a launch, a death or the last tick.
fn fly(mut chick: Chick, steer: i32, ticks: i32, clouds: &mut [Cloud]) -> (Chick, Outcome) {
    for _ in 0..ticks {
        let outcome = tick(&mut chick, physics(), steer, clouds).into();
        if outcome != Outcome::Playing || launched(chick) {
            return (chick, outcome);
        }
    }
    (chick, Outcome::Playing)
}

fn launched(chick: Chick) -> bool {
    chick.v == physics().launch
}

#[test]
fn a_jump_peaks_at_213_and_a_third_after_32_ticks() {
    let (top, _) = fly(Chick::at_start(physics()), 0, 32, &mut []);
    assert_eq!((3 * top.y, top.v), (640 * PX, 0));
    assert_eq!(fly(top, 0, 20, &mut []).0.best, top.y);
}

#[test]
fn rising_passes_through_white_and_gray() {
    let mut clouds = [Cloud::new(Kind::White, 180, 60), Cloud::new(Kind::Gray, 180, 120)];
    let start = Chick::at_start(physics());
    assert_eq!(fly(start, 0, 32, &mut clouds), fly(start, 0, 32, &mut []));
    assert!(clouds.iter().all(|cloud| cloud.is_present()));
}

#[test]
fn falling_passes_through_from_the_side() {
    for kind in [Kind::White, Kind::Gray] {
        let mut clouds = [Cloud::new(kind, 180, 100)];
        let start = chick(135, 94, -30);
        assert_eq!(fly(start, 1, 12, &mut clouds), fly(start, 1, 12, &mut []));
        assert!(clouds[0].is_present());
    }
}

#[test]
fn one_foot_on_the_edge_is_enough() {
    for (x, lands) in [(138, false), (139, true), (221, true), (222, false)] {
        let (end, _) = fly(chick(x, 110, 0), 0, 20, &mut [Cloud::new(Kind::White, 180, 100)]);
        assert_eq!(launched(end) && end.y == 100 * PX, lands, "at x = {x}");
    }
}

#[test]
fn a_near_miss_lands_within_5_px_and_no_further() {
    for (below, lands) in [(5 * PX, true), (5 * PX + 1, false)] {
        let start = Chick { y: 100 * PX - below, ..chick(180, 100, -10) };
        let (end, _) = fly(start, 0, 1, &mut [Cloud::new(Kind::White, 180, 100)]);
        assert_eq!(launched(end) && end.y == 100 * PX, lands);
    }
}

#[test]
fn nothing_tunnels_at_top_speed() {
    for top in 0..=300 {
        let (end, _) = fly(chick(180, 300, 0), 0, 60, &mut [Cloud::new(Kind::White, 180, top)]);
        assert!(launched(end) && end.y == top * PX, "missed the cloud at {top}");
    }
}

#[test]
fn a_cloud_below_the_board_catches_nothing() {
    let (end, outcome) = fly(chick(180, 300, 0), 0, 60, &mut [Cloud::new(Kind::White, 180, -1)]);
    assert_eq!(outcome, Outcome::Fell);
    assert_eq!(end.y, 300 * PX - 1500 * 40 * 40, "the 40th tick is the first below 332 px");
}

#[test]
fn gray_falls_apart_and_the_cloud_below_it_launches() {
    let mut clouds = [Cloud::new(Kind::White, 180, 95), Cloud::new(Kind::Gray, 180, 100)];
    let (end, _) = fly(chick(180, 101, -900), 0, 1, &mut clouds);
    assert!(launched(end) && end.y == 95 * PX);
    assert_eq!(clouds.map(Cloud::is_present), [true, false]);
}

#[test]
fn a_launch_touches_no_further_cloud() {
    let mut clouds = [Cloud::new(Kind::Gray, 180, 95), Cloud::new(Kind::White, 180, 100)];
    assert_eq!(fly(chick(180, 101, -900), 0, 1, &mut clouds).0.y, 100 * PX);
    assert!(clouds[0].is_present());
}

#[test]
fn a_stomp_launches_and_removes_the_storm() {
    let mut clouds = [Cloud::new(Kind::Storm, 180, 100)];
    let (end, outcome) = fly(chick(180, 150, 0), 0, 30, &mut clouds);
    assert_eq!((outcome, end.y, launched(end)), (Outcome::Playing, 100 * PX, true));
    assert_eq!(fly(end, 0, 100, &mut clouds).1, Outcome::Fell);
}

#[test]
fn a_storm_kills_from_below_and_that_tick_earns_nothing() {
    let start = Chick::at_start(physics());
    let (end, outcome) = fly(start, 0, 32, &mut [Cloud::new(Kind::Storm, 180, 200)]);
    // The head meets the underside above 140 px, which the 14th tick passes.
    let rise = |ticks: i32| 96_000 * ticks - 1500 * ticks * ticks;
    assert_eq!((outcome, end.y, end.best), (Outcome::Storm, rise(14), rise(13)));
}

#[test]
fn a_storm_kills_from_the_side() {
    let (end, outcome) = fly(chick(128, 90, 0), 1, 10, &mut [Cloud::new(Kind::Storm, 180, 100)]);
    assert_eq!((outcome, end.x), (Outcome::Storm, 143));
}

#[test]
fn the_edges_join() {
    assert_eq!(fly(chick(357, 100, 0), 1, 1, &mut []).0.x, 2);
    assert_eq!(fly(chick(2, 100, 0), -1, 1, &mut []).0.x, 357);
    for (x, lands) in [(31, true), (32, false)] {
        let (end, _) = fly(chick(x, 110, 0), 0, 20, &mut [Cloud::new(Kind::White, 350, 100)]);
        assert_eq!(launched(end), lands);
    }
}
