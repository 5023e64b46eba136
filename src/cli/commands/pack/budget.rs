//! `pack --max-size`.

use std::cmp::Reverse;
use std::path::Path;

use crate::cli::console::{self, About, Failure, Outcome, count, grouped, printable};
use crate::cli::json::{self, Packing, Share};
use crate::pack::{self, Reader};

/// How many entries are named when the archive is too large.
const MAX_NAMED: usize = 10;

pub fn parse(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 400000, 400kB or 1.5 MiB")
}

/// Fails if the archive is larger than `results.max_size`, and then says where its bytes are.
pub fn check(output: &Path, reader: &Reader<'_>, results: &mut Packing) -> Outcome {
    let size = results.size_after;
    let Some(max_size) = results.max_size.filter(|&max_size| size > max_size) else {
        return Ok(());
    };
    results.costliest = costliest(reader).about(output)?;
    json::set_results(results);

    let cause = format!(
        "not written: at {} bytes, it would be {} over the limit of {}",
        grouped(size),
        count((size - max_size) as usize, "byte"),
        grouped(max_size)
    );
    console::error(&Failure::of(output, cause));
    console::note("the entries that cost most, in packed bytes:");
    for entry in &results.costliest {
        let bytes = grouped(entry.bytes);
        console::note(format_args!("{bytes:>11}  {}", printable(&entry.name)));
    }
    if results.dead_bytes > 0 {
        console::note(format_args!(
            "about {} bytes are dead, left by replaced modules; packing anew frees them",
            grouped(results.dead_bytes)
        ));
    }
    Err(Failure::Reported)
}

fn costliest(reader: &Reader<'_>) -> pack::Result<Vec<Share>> {
    let mut shares = Vec::new();
    for (entry, cost) in reader.entries().zip(reader.entry_costs()?) {
        shares.push(Share {
            name: String::from_utf8_lossy(entry.name()).into(),
            bytes: cost.round() as u64,
        });
    }
    shares.sort_by_key(|share| Reverse(share.bytes));
    shares.truncate(MAX_NAMED);
    Ok(shares)
}
