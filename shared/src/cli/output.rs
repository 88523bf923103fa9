//! Results, on standard output.

use std::fmt;

/// `println!` for results: a reader that has gone away must not abort a pass halfway.
#[macro_export]
macro_rules! say {
    () => { $crate::cli::print(format_args!("\n")) };
    ($($arg:tt)*) => { $crate::cli::print(format_args!("{}\n", format_args!($($arg)*))) };
}

/// Writes `text` as it stands, with no line end added.
pub fn print(text: impl fmt::Display) {
    super::stream::write_result(text.to_string().as_bytes());
}

/// Writes `value` as one JSON document.
pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Lays out rows in columns, by display width, so that Japanese text lines up too.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt()
}
