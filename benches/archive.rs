//! Times decoding an archive beside zstd, in memory and on one thread. `tools/bench/run archive` runs it.
//!
//! usage: archive FILE.spvpack...

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use spvmin::pack::Reader;

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

fn seconds(work: impl FnOnce() -> Fallible) -> Fallible<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() * percent / 100]
}

fn measure(path: &str) -> Fallible {
    let archive = std::fs::read(path)?;
    let reader = Reader::open(&archive)?;
    let all = reader
        .entries()
        .map(|entry| entry.to_vec())
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let (peer_frame, mut output) = (zstd::bulk::compress(&all, 3)?, vec![0; all.len()]);
    let (mut ours, mut peer, mut single) = (Vec::new(), Vec::new(), Vec::new());
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..11 {
        peer.push(seconds(|| {
            Ok(zstd::bulk::decompress_to_buffer(&peer_frame, &mut output).map(drop)?)
        })?);
        ours.push(seconds(|| {
            let reader = Reader::open(&archive)?;
            reader.entries().try_fold(0, |at, entry| {
                entry.decode(&mut output[at..]).map(|size| at + size)
            })?;
            Ok(())
        })?);
        assert!(output == all);
        for _ in 0..40 {
            let name = reader
                .get(random.random_range(0..reader.len()))
                .ok_or("the archive is empty")?
                .name();
            single.push(seconds(|| {
                black_box(
                    Reader::open(&archive)?
                        .find(name)
                        .ok_or("lost an entry")?
                        .to_vec()?,
                );
                Ok(())
            })?);
        }
    }
    let (ours, peer, megabytes) = (
        percentile(&mut ours, 50),
        percentile(&mut peer, 50),
        all.len() as f64 / 1e6,
    );
    let [median, slow] = [50, 99].map(|percent| percentile(&mut single, percent));
    let [median, slow] =
        [median, slow].map(|time| format!("{:.2} ms, {:.1}%", time * 1e3, 100.0 * time / ours));
    let name = std::path::Path::new(path)
        .file_stem()
        .unwrap_or_default()
        .display();
    println!(
        "| {name} | {:.0} | {:.0} | {:.2} | {median} | {slow} |",
        megabytes / ours,
        megabytes / peer,
        peer / ours
    );
    Ok(())
}

fn main() -> Fallible {
    std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"))
        .try_for_each(|path| measure(&path))
}
