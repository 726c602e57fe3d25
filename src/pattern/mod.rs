//! Rule patterns: `METHOD /path` or an operation's name, then `field=value` conditions.
//!
//! A request can be read in more than one way, and the doubt never favours the caller:
//! [`Pattern::matches_all_forms`] needs every reading to match, and [`Pattern::matches_any_form`] only one.

mod alias;
mod condition;
mod fields;
mod glob;
mod rule;
mod rule_set;
mod subject;

pub use alias::{Alias, IdField};
pub use fields::{FieldValue, Fields, MAX_FIELD_DEPTH, Member};
pub use glob::Glob;
pub use rule::Pattern;
pub use rule_set::RuleSet;
pub use subject::Subject;
