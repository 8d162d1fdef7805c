//! Properties of the map parser, and of motion on any map.

use cloudhop::game::motion::{PX, distance};
use cloudhop::game::tiles::{Climber, Course, Map, Role, TILES, TileRules};
use cloudhop::game::{Outcome, RuleSet};
use proptest::prelude::*;

/// Rows with one start among them, from the top.
fn rows() -> impl Strategy<Value = Vec<String>> {
    (
        prop::collection::vec("([.]|[.]|[.]|#|[=~!*.]){9}", 1..30),
        any::<prop::sample::Index>(),
        0..9usize,
    )
        .prop_map(|(mut rows, row, column)| {
            row.get_mut(&mut rows).replace_range(column..=column, "@");
            rows
        })
}

fn motion() -> impl Strategy<Value = TileRules> {
    (200..=6000, 0.3..=1.0f64, 1..=22).prop_map(|(gravity, share, stride)| {
        let (gravity, stride) = (f64::from(gravity), f64::from(stride));
        let jump_speed = ((600.0 * gravity).sqrt() * share).floor();
        let changes =
            [("gravity", gravity), ("jump_speed", jump_speed), ("steer_speed", 60.0 * stride)];
        TileRules::default().with(&changes).unwrap()
    })
}

/// Worked out from the text, apart from the product's own test.
fn inside_a_solid(rows: &[String], climber: &Climber) -> bool {
    let start = rows.iter().position(|row| row.contains('@')).unwrap() as i32;
    let feet = climber.origin_row * 40 * PX + climber.chick.y;
    (0..).zip(rows).any(|(line, row)| {
        let bottom = (start - line) * 40 * PX;
        let beside = |(column, _)| distance(climber.chick.x, 40 * column as i32 + 20) < 31;
        feet < bottom + 40 * PX && bottom < feet + 32 * PX && row.match_indices('#').any(beside)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_tile_is_where_the_text_has_it(rows in rows()) {
        let map = Map::parse(&rows.join("\n")).unwrap();
        for (number, text) in map.rows().rev().zip(&rows) {
            prop_assert_eq!(number == 0, text.find('@') == Some(map.start_column()));
            for (column, symbol) in text.chars().enumerate() {
                let role: Option<Role> = TILES.iter().find(|tile| tile.symbol == symbol).map(|tile| tile.role);
                prop_assert_eq!(map.row(number).role(column), role);
            }
        }
    }

    #[test]
    fn a_map_prints_as_its_text(rows in rows()) {
        let text = rows.join("\n") + "\n";
        prop_assert_eq!(Map::parse(&text).unwrap().to_string(), text);
    }

    #[test]
    fn saving_habits_change_nothing(
        rows in rows(), start in "\u{feff}?([ \t]*\r?\n){0,3}", indent in "[ \t]{0,8}", end in "[ \t]{0,3}\r?\n", tail in "[ \t\r\n]{0,5}",
    ) {
        let saved = format!("{start}{indent}{}{tail}", rows.join(&format!("{end}{indent}")));
        prop_assert_eq!(Map::parse(&saved).unwrap(), Map::parse(&rows.join("\n")).unwrap());
    }

    #[test]
    fn an_unknown_character_is_located(mut rows in rows(), line: prop::sample::Index, column in 0..9usize, symbol in "[a-z0-9é☁]") {
        let line = line.index(rows.len());
        rows[line].replace_range(column..=column, &symbol);
        let message = Map::parse(&format!("\n  {}", rows.join("\n  "))).unwrap_err().to_string();
        let place = format!("line {}, column {}: unknown tile", line + 2, column + 3);
        prop_assert!(message.starts_with(&place), "{}", message);
    }

    #[test]
    fn any_text_is_a_map_or_an_error_with_a_line(text in "(\\PC|[.#@\n\r ]){0,60}") {
        prop_assert!(Map::parse(&text).map_or_else(|error| error.to_string().starts_with("line "), |map| map.rows().contains(&0)));
    }

    #[test]
    fn the_chick_is_never_inside_a_solid_nor_jumps_over_one(
        rows in rows(), rules in motion(), auto_jump: bool, moves in prop::collection::vec((0..6, 1..12usize), 60),
    ) {
        let (map, physics) = (Map::parse(&rows.join("\n").replace('*', ".")).unwrap(), rules.physics());
        let course = Course { map: &map, physics, auto_jump };
        let mut climber = Climber::at_start(course);
        for action in moves.into_iter().flat_map(|(action, ticks)| std::iter::repeat_n(action, ticks)) {
            let before = climber;
            let (outcome, shift_px) = climber.step(course, action, 1, |_| {});
            prop_assert!(!inside_a_solid(&rows, &climber));
            // A tick moves across and then up or down, so the corner of that path is free too.
            let mut corner = before;
            corner.chick.x = climber.chick.x;
            prop_assert!(!inside_a_solid(&rows, &corner));
            prop_assert!(distance(before.chick.x, climber.chick.x) <= physics.stride_px);
            prop_assert!((climber.chick.y + shift_px * PX - before.chick.y).abs() < 40 * PX);
            if outcome != Outcome::Playing {
                break;
            }
        }
    }
}
