from itertools import combinations, product

import numpy as np
import pytest

from stemnet.acoustic.neural.sequences import denominator_graph, numerator_graph, occupancies

TOLERANCE = 3

PAIR_PDFS = np.random.default_rng(0).integers(0, 5, (3, 3, 2))


def summed(paths, likelihoods):
    """The log-likelihood and posteriors of (weight, pdf of each frame) paths, taken one by one."""
    posteriors, frames = np.zeros(likelihoods.shape), range(len(likelihoods))
    for weight, pdfs in paths:
        posteriors[frames, pdfs] += weight * likelihoods[frames, pdfs].prod(dtype=float)
    return np.log(posteriors[0].sum()), posteriors / posteriors[0].sum()


def assert_agrees(acceptor, paths, likelihoods):
    found = np.zeros_like(likelihoods)
    total, posteriors = summed(paths, likelihoods)
    assert occupancies(acceptor, likelihoods, found) == pytest.approx(total)
    np.testing.assert_allclose(found, posteriors, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_the_bigram_sums_over_every_sequence_of_phones(seed):
    random = np.random.default_rng(seed)
    counts, likelihoods = random.integers(1, 9, (3, 3)), random.random((4, 5), np.float32)
    paths = []
    # Each frame stays in its phone (None) or begins another.
    for *pair, moves in product(range(3), range(3), product([None, 0, 1, 2], repeat=4)):
        weight, pdfs = counts[*pair] / counts.sum(), []
        for phone in moves:
            if phone is not None:
                pair = pair[1], phone
                weight *= counts[pair] / counts[pair[0]].sum()
            pdfs.append(PAIR_PDFS[*pair, int(phone is None)])
        paths.append((weight, pdfs))
    assert_agrees(denominator_graph(counts, PAIR_PDFS), paths, likelihoods)


@pytest.mark.parametrize("seed", range(4))
def test_a_transcript_sums_over_the_boundaries_near_the_gmms(seed):
    random = np.random.default_rng(seed)
    pdfs, edges, likelihoods = random.integers(0, 5, (3, 2)), [-9, 5, 7, 30], random.random((12, 5), np.float32)
    paths = [
        (1, [pdfs[0, 1]] * a + [pdfs[1, 0]] + [pdfs[1, 1]] * (b - a - 1) + [pdfs[2, 0]] + [pdfs[2, 1]] * (11 - b))
        for a, b in combinations(range(12), 2)
        if abs(a - 5) <= TOLERANCE and abs(b - 7) <= TOLERANCE
    ]
    assert_agrees(numerator_graph(pdfs, np.array(edges), TOLERANCE), paths, likelihoods)


def test_more_phones_than_frames_fit_no_path_and_add_nothing():
    found = np.zeros((20, 5), np.float32)
    acceptor = numerator_graph(np.zeros((60, 2), int), np.linspace(-1, 20, 61), TOLERANCE)
    assert occupancies(acceptor, np.ones_like(found), found) == -np.inf
    assert not found.any()
