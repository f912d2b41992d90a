//! Prints each figure beside its target, as it is measured.

use std::io::Write;
use std::process::ExitCode;

#[derive(Default)]
pub struct Report {
    missed: usize,
    skipped: usize,
}

impl Report {
    pub fn at_least(&mut self, what: &str, value: f64, target: f64) {
        self.row(what, value, &format!("at least {target}"), value >= target);
    }

    pub fn at_most(&mut self, what: &str, value: f64, target: f64) {
        self.row(what, value, &format!("at most {target}"), value <= target);
    }

    /// A figure that has no target.
    pub fn note(&self, what: &str, value: f64) {
        print(&format!("{what:<66} {:>9}", rounded(value)));
    }

    pub fn skip(&mut self, what: &str, why: &str) {
        self.skipped += 1;
        print(&format!("{what:<66} NOT MEASURED: {why}"));
    }

    /// Fails where a target was missed.
    pub fn finish(&self) -> ExitCode {
        print(&format!("\nTargets missed: {}. Not measured: {}.", self.missed, self.skipped));
        if self.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn row(&mut self, what: &str, value: f64, target: &str, is_met: bool) {
        self.missed += usize::from(!is_met);
        print(&format!("{what:<66} {:>9}  {target}{}", rounded(value), if is_met { "" } else { "  MISSED" }));
    }
}

fn rounded(value: f64) -> f64 {
    let scale = if value.abs() < 10.0 { 1000.0 } else { 10.0 };
    (value * scale).round() / scale
}

/// A reader that has left, as `head` does, is no reason to stop.
fn print(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
