import numpy as np
import pytest
import scipy.sparse as sp

from distbli.text.svd import gram_product, truncated_svd


@pytest.fixture(scope="module")
def matrix():
    random = sp.random_array((900, 200), density=0.05, rng=0)
    return (random @ sp.diags_array(np.arange(1, 201) ** -0.5)).tocsr()


@pytest.mark.parametrize("width", [1, 64, 150])
def test_the_fused_product_equals_the_plain_one(matrix, width):
    dense = np.random.default_rng(0).standard_normal((200, width), np.float32)
    np.testing.assert_allclose(gram_product(matrix, dense), matrix.T @ (matrix @ dense), atol=1e-4)


@pytest.mark.parametrize("seed", [0, 1])
def test_it_agrees_with_a_dense_svd(matrix, seed):
    _, values, vectors = np.linalg.svd(matrix.toarray(), full_matrices=False)
    vectors = vectors[:10].T
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(10)])
    found = truncated_svd(matrix, 10, power_iterations=5, seed=seed)
    np.testing.assert_allclose(found.values, values[:10], rtol=1e-4)
    np.testing.assert_allclose(found.vectors, vectors, atol=2e-3)


def test_dimensions_past_the_rank_are_dropped(matrix):
    repeated = sp.vstack([matrix[:3]] * 20, format="csr")
    found = truncated_svd(repeated, 10, power_iterations=2, seed=0)
    values = np.linalg.svd(repeated.toarray(), compute_uv=False)
    np.testing.assert_allclose(found.values, values[:3], rtol=1e-4)
