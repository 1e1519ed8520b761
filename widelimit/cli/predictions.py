"""What `gp` writes and prints."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from widelimit.errors import InputError
from widelimit.files.cells import quoted
from widelimit.files.datasets import Dataset
from widelimit.numerics.inputs import Array
from widelimit.numerics.regression.estimators import GPClassifier, GPRegressor
from widelimit.numerics.regression.posterior import SingularKernelError

Columns = dict[str, NDArray[Any]]


def predict(known: Dataset, asked: Dataset, parameters: dict[str, Any], standardize: bool) -> tuple[Columns, list[str]]:
    """The columns of the output, and the lines of the summary."""
    assert known.y is not None
    classify = known.y.ndim == 1
    features, values = (StandardScaler(with_mean=standardize, with_std=standardize) for _ in range(2))
    X, points = features.fit_transform(known.X.astype(float, copy=False)), features.transform(asked.X.astype(float))
    estimator = GPClassifier(**parameters) if classify else GPRegressor(**parameters)
    try:
        estimator.fit(X, known.y if classify else values.fit_transform(known.y))
    except SingularKernelError as error:
        raise InputError(f"{error}{known.locate(error.rows)}") from error
    regressor = estimator.regressor_ if isinstance(estimator, GPClassifier) else estimator
    posterior = parameters["kind"] == "nngp"
    mean, std = regressor.predict(points, return_std=True) if posterior else (regressor.predict(points), None)

    task = f"Classification into {len(estimator.classes_):,} classes" if classify else "Regression"
    settings = vars(estimator.model_) | {"noise": estimator.noise_}
    summary = [
        f"{task} of {', '.join(map(quoted, known.targets))}, from {len(X):,} rows of {X.shape[1]:,} features.",
        f"{type(estimator.model_).__name__}: "
        + ", ".join(
            f"{k} {v:.4g}" if isinstance(v, float) else f"{k} {v}" for k, v in settings.items() if v is not None
        ),
        *([f"Log marginal likelihood: {regressor.log_marginal_likelihood():.6g}"] if posterior else []),
    ]
    if classify:
        columns, scores = _classes(estimator.classes_, mean, std, asked.y)
    else:
        if not (standardize or parameters["tune"]) and np.mean(known.y**2) > 100:
            summary.append("The targets are far larger than 1, the prior's usual scale. Try --standardize --tune.")
        unit = values.scale_ if standardize else 1.0
        noisy = None if std is None else (unit * std, unit * np.sqrt(std**2 + estimator.noise_))
        columns, scores = _values(known, values.inverse_transform(mean), noisy, asked.y)
        if known.y.shape[1] == 1 and not (known.y % 1).any() and len(np.unique(known.y)) <= min(20, len(X) / 4):
            summary.append("The target is a few whole numbers. If they stand for classes, pass --classify.")
    return columns, summary + (scores or ["The test file has no targets, so there is no score."])


def _classes(classes: NDArray[Any], mean: Array, std: Array | None, truth: Any) -> tuple[Columns, list[str]]:
    columns = {"prediction": classes[mean.argmax(axis=1)]} | ({} if std is None else {"std": std[:, 0]})
    columns |= {f"score {name}": scores for name, scores in zip(classes, mean.T, strict=True)}
    if truth is None:
        return columns, []
    right, unseen = columns["prediction"] == truth, sorted(set(truth) - set(classes))
    lines = [f"Accuracy: {right.mean():.4f} ({right.sum():,} of {len(right):,})"]
    return columns, lines + [f"Test labels that training lacks: {', '.join(map(quoted, unseen[:8]))}"] * bool(unseen)


def _values(known: Dataset, mean: Array, spreads: tuple[Array, Array] | None, truth: Any) -> tuple[Columns, list[str]]:
    parts = {"prediction": mean} | ({} if spreads is None else {"std": spreads[0], "std_with_noise": spreads[1]})
    columns: Columns = {}
    lines = []
    for k, target in enumerate(known.targets):
        suffix = f" {target}" if len(known.targets) > 1 else ""
        columns |= {name + suffix: part[:, k] for name, part in parts.items()}
        if truth is not None:
            error, variance = np.mean((mean[:, k] - truth[:, k]) ** 2), truth[:, k].var()
            fit = f"R²: {1 - error / variance:.6g}, " if variance else ""
            lines.append(f"{fit}RMSE: {np.sqrt(error):.6g}" + (f", for {quoted(target)}" if suffix else ""))
    return columns, lines
