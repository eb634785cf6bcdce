//! Progress bars. They go to standard error, only if that is a terminal, and vanish when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// For reading bytes, of which `total` may be unknown.
pub fn bytes(doing: String, total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => bar(doing, total, "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => bar(doing, total, "{msg} {spinner} {bytes}"),
    }
}

/// For counted things, such as rows, of which `total` may be unknown.
pub fn count(doing: String, total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => bar(doing, total, "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left"),
        None => bar(doing, total, "{msg} {spinner} {human_pos}"),
    }
}

fn bar(doing: String, total: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(doing);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
