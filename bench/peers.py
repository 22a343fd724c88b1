"""The benchmark's Python peers. Each prints the seconds of its work, without start-up."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, optimize, sparse

# Exercise 8's settings.
COURSE_FEATURES = 100
COURSE_LAMBDA = 10

LIST_LENGTH = 20


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def read(path: str) -> Any:
    names = ["UserId", "ItemId", "Rating"]
    return pd.read_csv(path, sep="\t", usecols=[0, 1, 2], names=names)


def parse(path: str, separator: str) -> float:
    """Read with the C engine, which takes '::' as ':' with empty columns."""
    columns = [0, 2, 4, 6] if separator == "::" else None
    header = 0 if separator == "," else None
    return timed(
        lambda: pd.read_csv(path, sep=separator[0], usecols=columns, header=header)
    )


def top(folder: str) -> float:
    """Find each user's ten best items in an export, 512 users at a time."""
    users, items, offsets = (
        np.load(Path(folder) / f"{name}.npy")
        for name in ("user_factors", "item_factors", "item_offsets")
    )

    def rank() -> None:
        for first in range(0, len(users), 512):
            scores = users[first : first + 512] @ items.T
            scores += offsets
            np.argpartition(scores, -10, axis=1)

    return timed(rank)


def als_iteration(path: str, threads: str) -> float:
    """Time one iteration of cmfrec, from the difference of five and one."""
    from cmfrec import CMF

    rows = read(path)
    matrix = sparse.coo_matrix((rows.Rating, (rows.UserId, rows.ItemId)))

    def fit(iterations: int) -> float:
        model = CMF(
            k=63,
            lambda_=0.047,
            scale_lam=True,
            niter=iterations,
            finalize_chol=False,
            precompute_for_predictions=False,
            verbose=False,
            nthreads=int(threads),
        )
        return timed(lambda: model.fit(matrix))

    return (fit(5) - fit(1)) / 4


def bayesian(train_path: str, test_path: str, rank: str, count: str, out: str) -> float:
    """Fit myFM with each user's items and each item's users as features."""
    from myfm import MyFMRegressor, RelationBlock

    began = time.perf_counter()
    train, test = read(train_path), read(test_path)
    users = max(train.UserId.max(), test.UserId.max()) + 1
    items = max(train.ItemId.max(), test.ItemId.max()) + 1
    rated = sparse.csr_matrix(
        (np.ones(len(train)), (train.UserId, train.ItemId)), shape=(users, items)
    )

    def features(partners: Any) -> Any:
        weights = sparse.diags(np.maximum(partners.getnnz(axis=1), 1) ** -0.5)
        own = sparse.identity(partners.shape[0])
        return sparse.hstack([own, weights @ partners], format="csr")

    def blocks(rows: Any) -> list[Any]:
        return [
            RelationBlock(rows.UserId.to_numpy(), features(rated)),
            RelationBlock(rows.ItemId.to_numpy(), features(rated.T.tocsr())),
        ]

    model = MyFMRegressor(rank=int(rank)).fit(
        None,
        train.Rating.to_numpy(),
        X_rel=blocks(train),
        group_shapes=[users, items, items, users],
        n_iter=int(count),
        n_kept_samples=int(count) - 5,
    )
    np.savetxt(out, model.predict(None, X_rel=blocks(test)))
    return time.perf_counter() - began


def course(movies: str, my_ratings: str, begin: str) -> float:
    """Solve exercise 8 as notebooks do: dense matrices and truncated Newton."""
    began = time.perf_counter()
    ratings = io.loadmat(movies)["Y"].astype(float)
    ratings = np.hstack([ratings, np.zeros((len(ratings), 1))])
    mine = pd.read_csv(my_ratings).to_numpy()
    ratings[mine[:, 0] - 1, -1] = mine[:, 1]
    rated = ratings > 0
    item_means = ratings.sum(1) / rated.sum(1)
    residuals = (ratings - item_means[:, None]) * rated
    left, values, right = np.linalg.svd(residuals, full_matrices=False)
    k = COURSE_FEATURES
    start = np.vstack([left[:, :k], right[:k].T]) * np.sqrt(values[:k])
    if begin == "notebook":  # it does not transpose S·Vᵀ
        start = np.vstack([left[:, :k], (values[:, None] * right)[:, :k]])

    def cost(flat: Any) -> tuple[float, Any]:
        x, theta = np.split(flat.reshape(-1, k), [len(ratings)])
        errors = (x @ theta.T - residuals) * rated
        gradient = np.vstack([errors @ theta, errors.T @ x]).ravel()
        objective = ((errors**2).sum() + COURSE_LAMBDA * flat @ flat) / 2
        return objective, gradient + COURSE_LAMBDA * flat

    result = optimize.minimize(cost, start.ravel(), jac=True, method="TNC")
    print(f"J = {result.fun} after {result.nfev} evaluations")
    return time.perf_counter() - began


def read_pairs(path: str) -> Any:
    """Read who chose what, as a matrix of ones."""
    rows = pd.read_csv(path, sep="\t", usecols=[0, 1], header=None, dtype=np.int32)
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows[0], rows[1])))


def implicit_model(factors: int, iterations: int, threads: str) -> Any:
    """Make implicit's ALS, with the weights that were tuned on Gowalla."""
    from implicit.cpu.als import AlternatingLeastSquares

    return AlternatingLeastSquares(
        factors=factors,
        alpha=50,
        regularization=100,
        iterations=iterations,
        num_threads=int(threads),
        random_state=1,
    )


def write_lists(model: Any, pairs: Any, out: str) -> float:
    """Write every user's list as CSV. Return the seconds of recommend alone."""
    users = np.arange(pairs.shape[0])
    began = time.perf_counter()
    items, _ = model.recommend(users, pairs, N=LIST_LENGTH)
    seconds = time.perf_counter() - began
    places = np.tile(np.arange(LIST_LENGTH) + 1, len(users))
    rows = np.column_stack([users.repeat(LIST_LENGTH), places, items.ravel()])
    np.savetxt(out, rows, fmt="%d", delimiter=",")
    return seconds


def implicit_whole(train: str, threads: str, out: str, model_path: str) -> float:
    """Time the tuned run from file to lists, and save its model."""
    model = implicit_model(factors=256, iterations=15, threads=threads)
    began = time.perf_counter()
    pairs = read_pairs(train)
    model.fit(pairs, show_progress=False)
    fit_seconds = time.perf_counter() - began
    model.save(model_path)
    return fit_seconds + write_lists(model, pairs, out)


def implicit_lists(train: str, threads: str, out: str, model_path: str) -> float:
    """Time the lists of a saved model."""
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares.load(model_path)
    model.num_threads = int(threads)
    return write_lists(model, read_pairs(train), out)


def implicit_iteration(train: str, threads: str, out: str, count: str) -> float:
    """Time one iteration at 64 factors, as the median of implicit's own times."""
    model = implicit_model(factors=64, iterations=int(count), threads=threads)
    pairs = read_pairs(train)
    times: list[float] = []
    model.fit(
        pairs,
        show_progress=False,
        callback=lambda _iteration, seconds, _loss: times.append(seconds),
    )
    write_lists(model, pairs, out)
    return float(np.median(times))


PEERS: dict[str, Callable[..., float]] = {
    "pandas": parse,
    "top": top,
    "cmfrec": als_iteration,
    "myfm": bayesian,
    "course": course,
    "implicit-whole": implicit_whole,
    "implicit-lists": implicit_lists,
    "implicit-iteration": implicit_iteration,
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](*sys.argv[2:]))
