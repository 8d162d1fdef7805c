//! Prints one core's fused multiply-adds a second, which bound how fast a network can run.

use fearless_simd::{Level as SimdLevel, dispatch, prelude::*};
use std::hint::black_box;
use std::time::Instant;

/// Enough independent sums to hide the instruction's latency, and few enough to stay in registers.
const SUMS: usize = 12;
const ROUNDS: usize = 20_000_000;

#[inline(always)]
fn rate<S: Simd>(simd: S) -> f64 {
    let factor = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([factor; SUMS]);
    let started = Instant::now();
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = factor.mul_add(factor, *sum);
        }
    }
    black_box(sums);
    (ROUNDS * SUMS * S::f32s::LEN) as f64 / started.elapsed().as_secs_f64()
}

/// With the argument `avx2`, a processor that has AVX-512 does without it.
fn main() {
    let best = SimdLevel::new();
    let level = cfg_select! {
        target_arch = "x86_64" => {
            best.as_avx2().filter(|_| std::env::args().any(|word| word == "avx2")).map_or(best, Simd::level)
        }
        _ => best,
    };
    println!("{}", dispatch!(level, simd => rate(simd)));
}
