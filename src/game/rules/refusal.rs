//! Refusals that say which values would do. They are found by trying every value in a range.

use std::fmt::Arguments;

use super::RuleValues;
use super::guarantee::Scope;
use super::rule::Rule;
use crate::error::Error;

/// The refusal of `values` by a condition that depends on the rules `involved`.
#[cold]
pub fn of_values(scope: Scope, values: RuleValues, involved: &[Rule], reason: Arguments) -> Error {
    if !Rule::LINKED.contains(&involved[0]) {
        return Error::Invalid(reason.to_string());
    }
    let accepts = |rule: Rule, value| scope.accepts(rule.replaced(values, value));
    if let Some(choices) = choices(involved, accepts) {
        return Error::Invalid(format!("{reason}. With the other rules as they are, {choices}"));
    }
    Error::Invalid(format!("{reason}. {}", mend_several(scope, values, involved)))
}

/// The refusal of a number that a whole-number rule cannot hold.
#[cold]
pub fn of_number(scope: Scope, values: RuleValues, rule: Rule, value: f64) -> Error {
    let (name, unit, (low, high)) = (rule.name(), rule.unit(), rule.range().into_inner());
    let reason =
        format_args!("{name} must be a whole number from {low} to {high}{unit}, not {value:?}");
    of_values(scope, values, &[rule], reason)
}

/// The refusal of a list whose set at `index` gave `error` under `overrides`.
#[cold]
pub fn of_set(sets: &[RuleValues], overrides: &[(&str, f64)], index: usize, error: Error) -> Error {
    let Error::Invalid(message) = error else { return error };
    let value_of = |rule: Rule| overrides.iter().rfind(|(name, _)| *name == rule.name());
    let given: Vec<_> =
        Rule::ALL.into_iter().filter_map(|rule| Some((rule, value_of(rule)?.1))).collect();
    let suits_all = |rule: Rule, value| {
        let others_fit = given.iter().all(|&(other, value)| other == rule || other.can_hold(value));
        // The set that failed comes first, since it is the likeliest to fail again.
        others_fit
            && std::iter::once(&sets[index]).chain(sets).all(|&set| {
                let set = given.iter().fold(set, |set, (rule, value)| rule.replaced(set, *value));
                rule.replaced(set, value).is_valid()
            })
    };
    let linked: Vec<_> =
        Rule::LINKED.iter().copied().filter(|&rule| value_of(rule).is_some()).collect();
    Error::Invalid(match choices(&linked, suits_all) {
        Some(choices) => {
            let reason = message.split_once(". ").map_or(&*message, |(reason, _)| reason);
            format!("in rule set {index}, {reason}. To suit every set, {choices}")
        }
        None => format!("in rule set {index}, {message}"),
    })
}

/// Where no one rule can mend `values`: the fewest others to put back to their defaults, and the
/// values that would then do.
fn mend_several(scope: Scope, values: RuleValues, involved: &[Rule]) -> String {
    let rules = scope.rules();
    let mut subsets: Vec<u32> = (1..1 << rules.len()).collect();
    subsets.sort_by_key(|subset| subset.count_ones());
    let members = |subset: u32| {
        (0..rules.len()).filter(move |bit| subset >> bit & 1 == 1).map(|bit| rules[bit])
    };
    let reset = |values, rule: Rule| rule.at_default(values);
    let fewest: Vec<_> = subsets
        .into_iter()
        .find(|&subset| scope.accepts(members(subset).fold(values, reset)))
        .map(|subset| members(subset).collect())
        .expect("the defaults are valid");
    let free = *involved.iter().find(|rule| fewest.contains(rule)).unwrap_or(&involved[0]);
    let mended = fewest.iter().copied().fold(values, reset);
    let others: Vec<_> = fewest
        .iter()
        .filter(|&&rule| rule != free)
        .map(|rule| format!("{} at {}{}", rule.name(), rule.get(&mended), rule.unit()))
        .collect();
    let choices = choices(&[free], |rule, value| scope.accepts(rule.replaced(mended, value)));
    format!(
        "More than one rule must change: with {}, {}",
        others.join(" and "),
        choices.expect("its value in the mended rules is one")
    )
}

/// Such as `max_gap can be 55 to 213 px, or gravity 1067 to 1454 px/s²`, if any value is accepted.
fn choices(rules: &[Rule], accepts: impl Fn(Rule, f64) -> bool) -> Option<String> {
    let mut phrases = Vec::new();
    for &rule in rules {
        let spacing = rule.spacing();
        let all = rule.range().step_by(spacing as usize);
        let accepted: Vec<_> = all.filter(|&value| accepts(rule, value.into())).collect();
        let runs: Vec<_> = accepted
            .chunk_by(|low, high| high - low == spacing)
            .map(|run| match run {
                [first, .., last] => format!("{first} to {last}"),
                _ => run[0].to_string(),
            })
            .collect();
        if !runs.is_empty() {
            let verb = if phrases.is_empty() { " can be" } else { "" };
            let is_spaced = spacing > 1 && accepted.len() > runs.len();
            let steps = if is_spaced { format!(" in steps of {spacing}") } else { String::new() };
            let (name, unit) = (rule.name(), rule.unit());
            phrases.push(format!("{name}{verb} {}{unit}{steps}", runs.join(" or ")));
        }
    }
    (!phrases.is_empty()).then(|| phrases.join(", or "))
}
