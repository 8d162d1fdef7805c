//! Small maps with exact outcomes.

use cloudhop::game::Outcome;
use cloudhop::game::motion::PX;
use cloudhop::game::tiles::{Climber, Course, Map, TileRules};

const LEFT: i32 = 0;
const STAY: i32 = 1;
const RIGHT: i32 = 2;
const JUMP: i32 = 4;

struct Play {
    map: Map,
    auto_jump: bool,
    climber: Climber,
    went: usize,
}

fn course(map: &Map, auto_jump: bool) -> Course<'_> {
    Course { map, physics: TileRules::default().physics(), auto_jump }
}

impl Play {
    /// Rows are given from the top, with spaces between.
    fn new(rows: &str, auto_jump: bool) -> Self {
        let map = Map::parse(&rows.replace(' ', "\n")).unwrap();
        let climber = Climber::at_start(course(&map, auto_jump));
        Self { map, auto_jump, climber, went: 0 }
    }

    fn hold(&mut self, action: i32, ticks: i32) -> Outcome {
        let course = course(&self.map, self.auto_jump);
        let mut outcomes =
            (0..ticks).map(|_| self.climber.step(course, action, 1, |_| self.went += 1).0);
        outcomes.find(|&outcome| outcome != Outcome::Playing).unwrap_or(Outcome::Playing)
    }

    fn above_start(&self, height: i32) -> i32 {
        self.climber.origin_row * 40 * PX + height
    }

    fn position(&self) -> (i32, i32) {
        (self.climber.chick.x, self.above_start(self.climber.chick.y))
    }
}

#[test]
fn it_stands_still_on_solid_and_cloud_alike() {
    for floor in ["....#....", "....=...."] {
        let mut play = Play::new(&format!("....@.... {floor}"), false);
        play.hold(STAY, 100);
        assert_eq!(
            (play.position(), play.climber.chick.v, play.climber.standing),
            ((180, 0), 0, true)
        );
    }
}

#[test]
fn it_falls_once_neither_foot_is_over_a_tile() {
    for floor in ["....#....", "....=...."] {
        let mut play = Play::new(&format!("....@.... {floor}"), false);
        play.hold(RIGHT, 6);
        assert_eq!((play.position(), play.climber.standing), ((210, 0), true));
        play.hold(RIGHT, 1);
        assert_eq!((play.position(), play.climber.standing), ((215, -1500), false));
        assert_eq!(play.hold(JUMP, 100), Outcome::Fell, "there is no jump in the air");
    }
}

#[test]
fn a_jump_by_action_is_the_bounce_of_the_endless_game() {
    for (auto_jump, action) in [(true, STAY), (false, JUMP)] {
        let mut play = Play::new("....@.... #########", auto_jump);
        play.hold(action, 32);
        assert_eq!(3 * play.position().1, 640 * PX);
        play.hold(action, 32 + 32);
        assert_eq!(3 * play.position().1, 640 * PX);
    }
}

#[test]
fn walls_stop_it_at_its_feet_also_across_the_edge() {
    let mut play = Play::new("..@..#..# #########", false);
    play.hold(RIGHT, 50);
    assert_eq!(play.position(), (189, 0));
    play.hold(LEFT, 50);
    assert_eq!(play.position(), (11, 0));
}

#[test]
fn a_ceiling_stops_the_rise() {
    let mut play = Play::new("######### ......... ....@.... #########", true);
    play.hold(STAY, 4);
    assert_eq!((play.position(), play.climber.chick.v), ((180, 48 * PX), 0));
    play.hold(STAY, 500);
    assert_eq!(play.above_start(play.climber.chick.best), 48 * PX);
}

#[test]
fn a_cloud_is_passed_from_below_and_the_side_and_landed_on() {
    let mut play = Play::new("========= ......... ===.@.=== #########", false);
    play.hold(RIGHT, 20);
    assert_eq!(play.position(), (280, 0));
    play.hold(JUMP, 1);
    play.hold(STAY, 80);
    assert_eq!((play.position(), play.climber.standing), ((280, 120 * PX), true));
}

#[test]
fn solid_ground_comes_before_a_gray_cloud() {
    let mut play = Play::new("....@.... ....#~...", false);
    play.hold(RIGHT, 6);
    assert_eq!((play.went, play.climber.standing), (0, true));
    play.hold(RIGHT, 1);
    assert_eq!((play.went, play.climber.standing), (1, false));
}

#[test]
fn a_storm_is_stomped_once_and_kills_from_below() {
    let mut play = Play::new("....@.... ......... ....!....", false);
    play.hold(STAY, 14);
    assert_eq!((play.position().1, play.climber.chick.v, play.went), (-40 * PX, 96_000, 1));
    assert_eq!(play.hold(STAY, 200), Outcome::Fell);
    let mut play = Play::new("....!.... ......... ....@.... ....=....", true);
    assert_eq!(play.hold(STAY, 20), Outcome::Storm);
}

#[test]
fn touching_the_goal_ends_the_episode() {
    let mut play = Play::new("....@.*.. #########", false);
    assert_eq!(play.hold(RIGHT, 9), Outcome::Playing);
    assert_eq!((play.hold(RIGHT, 4), play.position()), (Outcome::Goal, (230, 0)));
}
