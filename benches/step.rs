//! The batch step without Python, for profiling: `cargo bench --bench step -- [games]`.
use cloudhop::env::*;
fn main() {
    let n: usize = std::env::args().nth(1).and_then(|s| s.parse().ok()).unwrap_or(4096);
    let mut b = Batch::new(Game::default(), n).unwrap();
    b.reset(|i| Some(Reset::spread(1, i))).unwrap();
    let acts: Vec<Vec<u8>> = (0..61).map(|k| (0..n).map(|i| (cloudhop::game::random::hash(k, i as u64) % 3) as u8).collect()).collect();
    let mut o = vec![0f32; n * 48+16]; let off = o.as_ptr().align_offset(64); let (mut r, mut t, mut u) = (vec![0.0; n], vec![false; n], vec![false; n]);
    for _ in 0..5 {
    let t0 = std::time::Instant::now(); let k = 40_000_000 / n.max(16); let (mut e, mut h) = (0.0, 0.0);
    for s in 0..k { b.step(&acts[s % 61], Finished::Restart, Output { observations: Some(&mut o[off..off+n*48]), rewards: &mut r, terminated: &mut t, truncated: &mut u }).unwrap(); if s%16==0 {for i in b.ended() { e += 1.0; h += b.ending(i).height; }} }
    println!("{:.1} M/s h {:.1}", (k * n) as f64 / t0.elapsed().as_secs_f64() / 1e6, h / e); }
}
