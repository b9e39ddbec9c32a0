import numpy as np

from radioshadow.inference import kernels


def test_the_fast_logarithm_and_exponential_are_as_close_as_they_claim():
    powers = np.random.default_rng(0).uniform(-80, 80, 2000).astype(np.float32)
    values = np.exp(powers.astype(float))
    logs = [kernels.fast_log(it) for it in values.astype(np.float32)]
    np.testing.assert_allclose(logs, powers, atol=1e-3, rtol=0)
    np.testing.assert_allclose([kernels.fast_exp(it) for it in powers], values, rtol=1e-5)


def test_ranks_agree_with_sorting_even_among_ties():
    values = np.random.default_rng(0).integers(-5, 5, 25).astype(np.float32)
    assert [kernels.ranked(values, rank) for rank in range(25)] == sorted(values)
