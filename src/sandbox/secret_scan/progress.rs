//! Progress of a long scan, on a terminal only.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const DISPLAY_DELAY: Duration = Duration::from_millis(500);
const TEMPLATE: &str = "muse: scanning for stored credentials: {human_pos} new files and git objects";

pub struct Progress {
    started_at: Instant,
    item_count: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started_at: Instant::now(), item_count: 0, bar: None }
    }

    pub fn create_hidden() -> Self {
        Self { bar: Some(ProgressBar::hidden()), ..Self::new() }
    }

    pub fn count_item(&mut self) {
        self.item_count += 1;
        if self.started_at.elapsed() >= DISPLAY_DELAY {
            self.bar.get_or_insert_with(create_bar).set_position(self.item_count);
        }
    }
}

fn create_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(TEMPLATE).expect("TEMPLATE is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
