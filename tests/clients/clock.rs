//! Fakes the clocks of the commands that a [`TestEnvironment`] runs, by preloading libfaketime.

use std::fs;
use std::path::PathBuf;

use crate::support::TestEnvironment;
use crate::tools;

fn install_libfaketime() -> PathBuf {
    let directories = fs::read_dir(tools::install_debian_packages(&["libfaketime"]).join("usr/lib")).unwrap();
    let mut candidates = directories.map(|entry| entry.unwrap().path().join("faketime/libfaketimeMT.so.1"));
    candidates.find(|library| library.exists()).unwrap()
}

impl TestEnvironment {
    /// Shifts the wall clock of later commands by `offset`, such as `+2h`. The monotonic clock is unchanged.
    pub fn set_clock(&mut self, offset: &str) {
        self.set_env("LD_PRELOAD", install_libfaketime());
        self.set_env("FAKETIME", offset).set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1").set_env("NO_FAKE_STAT", "1");
    }

    /// Multiplies the speed of every clock of later commands by `factor`.
    pub fn set_clock_speed(&mut self, factor: u32) {
        self.set_clock(&format!("+0 x{factor}"));
        self.unset_env("FAKETIME_DONT_FAKE_MONOTONIC");
    }

    /// Returns a function that sets the offset, such as `+2h`, of every clock of later commands while they run.
    pub fn create_movable_clock(&mut self) -> impl Fn(&str) + use<> {
        let file = self.write_file(self.root.join("clock"), "+0");
        self.set_env("LD_PRELOAD", install_libfaketime()).set_env("NO_FAKE_STAT", "1");
        self.set_env("FAKETIME_TIMESTAMP_FILE", &file).set_env("FAKETIME_NO_CACHE", "1");
        move |offset| {
            fs::write(file.with_extension("new"), offset).unwrap();
            fs::rename(file.with_extension("new"), &file).unwrap();
        }
    }
}
