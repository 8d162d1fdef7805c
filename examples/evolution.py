"""Evolution strategies: each generation's whole population is one call of `evaluate`."""

import argparse

import numpy as np

import cloudhop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=150)
generations = parser.parse_args().generations

SIZES, PAIRS, LEVELS, NOISE, LEARNING_RATE = (48, 16, 3), 200, 16, 0.2, 0.3
random = np.random.default_rng(0)
centre = np.zeros(49 * 16 + 17 * 3)
# Steering turns on the clouds' distances, which are small fractions, so their weights are larger.
scale = np.ones_like(centre)
scale[: 48 * 16].reshape(16, 48)[:, 8:24] = 4
for generation in range(generations):
    noise = random.normal(size=(PAIRS, len(centre)))
    noise = np.concatenate([noise, -noise])
    population = [cloudhop.Mlp.from_flat(flat, SIZES) for flat in scale * (centre + NOISE * noise)]
    # Fitness comes from fresh training levels, which leaves the test levels unseen.
    fitness = cloudhop.evaluate(population, LEVELS, levels="train", seed=generation).run_means
    ranks = fitness.argsort().argsort() / (len(fitness) - 1) - 0.5
    centre += LEARNING_RATE / NOISE * ranks @ noise / len(noise)
    if generation % 10 == 0:
        print(f"generation {generation}: {fitness.mean():.1f} m")

print(
    cloudhop.compare({"random": "random", "evolved": cloudhop.Mlp.from_flat(scale * centre, SIZES)})
)
