//! The flags of `muse plan` and `muse apply`.

/// What the person allowed on the command line.
#[derive(Default)]
pub struct Options {
    pub rebind: Vec<String>,
    pub prune: bool,
}
