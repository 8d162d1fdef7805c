//! The parts that a map is stacked from: a start, some obstacles, and a goal.
//!
//! Each obstacle begins on the ledge where the last one ended. The figures suit the default jump,
//! which clears five rows but not six. They make a way up likely, and the solver makes sure of it.

use super::sketch::{Sketch, Span, WIDTH};

const SOLID: u8 = b'#';
const WHITE: u8 = b'=';
const GRAY: u8 = b'~';
const STORM: u8 = b'!';
const GOAL: u8 = b'*';
const START: u8 = b'@';

/// Draws something above a ledge, and returns the ledge that it leads to.
type Obstacle = fn(&mut Sketch, Span) -> Span;

/// Each obstacle, with its weight on the easiest and on the hardest maps.
const OBSTACLES: [(Obstacle, i32, i32); 8] = [
    (hop, 12, 4),
    (gray_row, 2, 2),
    (ceiling, 2, 1),
    (overhang, 1, 2),
    (chimney, 1, 1),
    (wall, 0, 2),
    (storm_row, 0, 3),
    (stomp, 0, 3),
];

/// Draws a whole map.
pub fn draw(sketch: &mut Sketch) {
    let mut ledge = start(sketch);
    for _ in 0..sketch.graded(2, 7) + sketch.between(0, 2) {
        ledge = choose_obstacle(sketch)(sketch, ledge);
    }
    match sketch.between(0, 3) {
        0 if sketch.chance(0, 100) => goal_in_a_cup(sketch, ledge),
        1 if sketch.chance(0, 100) => goal_under_a_roof(sketch, ledge),
        0 | 2 => goal_in_the_air(sketch, ledge),
        _ => goal_on_a_ledge(sketch, ledge),
    }
}

fn choose_obstacle(sketch: &mut Sketch) -> Obstacle {
    let mut total = 0;
    let ends = OBSTACLES.map(|(_, easy, hard)| {
        total += sketch.graded(easy, hard);
        total
    });
    let drawn = sketch.between(0, total - 1);
    OBSTACLES[ends.partition_point(|&end| end <= drawn)].0
}

/// Solid ground or clouds under the start, which may leave a pit.
fn start(sketch: &mut Sketch) -> Span {
    let column = sketch.between(0, WIDTH - 1);
    let ledge = Span::tile(0, column).widened(sketch.graded(1, 0));
    let ground = if sketch.chance(60, 10) { Span::whole_row(0) } else { ledge.widened(1) };
    let symbol = if sketch.chance(70, 40) { SOLID } else { WHITE };
    sketch.paint(ground, symbol);
    sketch.paint(Span::tile(1, column), START);
    ledge
}

fn ledge_width(sketch: &mut Sketch) -> i32 {
    (sketch.graded(3, 1) + sketch.between(-1, 1)).clamp(1, 3)
}

/// A place for a ledge that is `rise` rows higher, and not over this one.
fn beside(sketch: &mut Sketch, from: Span, rise: i32) -> Span {
    let width = ledge_width(sketch);
    let room = (WIDTH - from.width - width).max(0);
    let distance = 1 + sketch.between(0, room);
    from.next(rise, 1, distance, width)
}

/// A plain jump, among gray decoys and perhaps a storm.
fn hop(sketch: &mut Sketch, from: Span) -> Span {
    let rise = sketch.graded(3, 4) + sketch.between(0, 1);
    let ledge = beside(sketch, from, rise);
    let symbol = if sketch.chance(30, 30) { SOLID } else { WHITE };
    sketch.paint(ledge, symbol);
    for _ in 0..2 {
        if sketch.chance(25, 60) {
            let rise = sketch.between(2, rise);
            let decoy = beside(sketch, from, rise);
            sketch.fill(decoy, GRAY);
        }
    }
    if sketch.chance(5, 60) {
        let (side, distance) = (sketch.side(), sketch.between(1, 3));
        sketch.fill(ledge.next(0, side, distance, 1), STORM);
    }
    ledge
}

/// A row of gray clouds that hides a white one.
fn gray_row(sketch: &mut Sketch, from: Span) -> Span {
    let rise = sketch.between(3, 5);
    let ledge = beside(sketch, from, rise);
    let grays = ledge.widened(sketch.between(2, 4));
    sketch.fill(grays, GRAY);
    sketch.paint(ledge, WHITE);
    ledge
}

/// A solid floor with one way through, and perhaps a second that a storm blocks.
fn ceiling(sketch: &mut Sketch, from: Span) -> Span {
    let (rise, side, width) = (sketch.between(4, 5), sketch.side(), ledge_width(sketch));
    let opening = from.next(rise, side, sketch.between(0, 1), width);
    sketch.paint(Span::whole_row(opening.row), SOLID);
    if sketch.chance(0, 70) {
        let trap = opening.next(0, -side, sketch.between(2, 4), 1);
        sketch.paint(trap, STORM);
    }
    if sketch.chance(40, 20) {
        sketch.paint(opening, WHITE);
    } else {
        sketch.erase(opening);
    }
    opening.next(0, side, 1, 2)
}

/// A solid ledge straight overhead, which must be rounded.
fn overhang(sketch: &mut Sketch, from: Span) -> Span {
    let ledge = Span {
        row: from.row + sketch.between(4, 5),
        left: from.left - sketch.between(0, 1),
        width: (from.width + sketch.between(0, 1)).min(4),
    };
    sketch.paint(ledge, SOLID);
    ledge
}

/// Two walls, with clouds between them.
fn chimney(sketch: &mut Sketch, from: Span) -> Span {
    let (side, width) = (sketch.side(), sketch.graded(4, 2) + sketch.between(0, 1));
    let inside = from.next(4, side, sketch.between(0, 1), width);
    let height = sketch.between(3, 5);
    for rise in 0..=height {
        for side in [-1, 1] {
            sketch.paint(inside.next(rise, side, 1, 1), SOLID);
        }
    }
    sketch.paint(inside, GRAY);
    let step = Span::tile(inside.row, inside.left + sketch.between(0, width - 1));
    sketch.paint(step, WHITE);
    let top = Span::tile(inside.row + height, inside.left + sketch.between(0, width - 1));
    sketch.paint(top, WHITE);
    top
}

/// A wall too high to jump, with the next ledge behind it. The way there is round the board.
fn wall(sketch: &mut Sketch, from: Span) -> Span {
    let side = sketch.side();
    let foot = from.next(0, side, 1, 1);
    for rise in 1..=6 {
        sketch.fill(foot.raised(rise), SOLID);
    }
    let ledge = foot.next(sketch.between(3, 4), side, 1, sketch.between(2, 3));
    sketch.paint(ledge, WHITE);
    let top = foot.raised(6).widened(sketch.between(0, 1));
    sketch.paint(top, SOLID);
    top
}

/// A bank of storms, with a cloud in its gap.
fn storm_row(sketch: &mut Sketch, from: Span) -> Span {
    let (rise, side, width) = (sketch.between(4, 5), sketch.side(), ledge_width(sketch));
    let ledge = from.next(rise, side, sketch.between(1, 2), width);
    let gap = ledge.widened(sketch.graded(1, 0));
    for side in [-1, 1] {
        let storms = gap.next(0, side, 1, sketch.between(1, 3));
        sketch.fill(storms, STORM);
    }
    sketch.paint(ledge, WHITE);
    ledge
}

/// A ledge out of reach, and a storm as the only step to it.
fn stomp(sketch: &mut Sketch, from: Span) -> Span {
    let side = sketch.side();
    let storm = from.next(sketch.between(3, 4), side, sketch.between(2, 3), sketch.graded(2, 1));
    sketch.paint(storm, STORM);
    let rise = sketch.between(3, 4);
    let ledge = beside(sketch, storm, rise);
    sketch.paint(ledge, WHITE);
    ledge
}

fn goal_on_a_ledge(sketch: &mut Sketch, from: Span) {
    let ledge = hop(sketch, from);
    let column = ledge.left + sketch.between(0, ledge.width - 1);
    sketch.paint(Span::tile(ledge.row + 1, column), GOAL);
}

/// It takes a leap to touch, perhaps past a storm.
fn goal_in_the_air(sketch: &mut Sketch, from: Span) {
    let side = sketch.side();
    let goal = from.next(sketch.between(3, 6), side, sketch.between(2, 4), 1);
    sketch.paint(goal, GOAL);
    if sketch.chance(0, 60) {
        sketch.fill(goal.next(-1, -side, 1, 1), STORM);
    }
}

/// It is entered from above, so the way to it ends downward.
fn goal_in_a_cup(sketch: &mut Sketch, from: Span) {
    let (side, width) = (sketch.side(), sketch.between(1, 2));
    let inside = from.next(sketch.between(3, 4), side, 3, width);
    for rise in -1..=1 {
        sketch.paint(inside.raised(rise).widened(1), SOLID);
    }
    sketch.erase(inside.raised(1));
    sketch.paint(inside, GOAL);
}

/// It is entered from one side.
fn goal_under_a_roof(sketch: &mut Sketch, from: Span) {
    let side = sketch.side();
    let floor = from.next(sketch.between(2, 3), side, 2, 3);
    sketch.paint(floor, SOLID);
    sketch.paint(floor.raised(3), SOLID);
    for rise in 1..=2 {
        sketch.paint(floor.next(rise, side, 0, 1), SOLID);
    }
    sketch.paint(floor.next(1, side, -1, 1), GOAL);
}
