//! muse's directories under the XDG base directories.

use std::env;
use std::path::PathBuf;

/// The `muse` subdirectory of the path in `variable`, or else of `home_relative_default` in the home directory.
///
/// The XDG specification has a relative path in `variable` ignored.
pub fn get_xdg_directory(variable: &str, home_relative_default: &str) -> Option<PathBuf> {
    let configured = env::var_os(variable).map(PathBuf::from).filter(|directory| directory.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(home_relative_default)))?.join("muse"))
}
