"""Verify an answer file against its model, or a folder of models against their stored answers."""

from dataclasses import replace
from os.path import isdir  # Path's raises for a name that is too long
from pathlib import Path
from typing import Any

from lpsolve import formats
from lpsolve.errors import Error, InputError, notice, progress
from lpsolve.formats.loader import blaming
from lpsolve.formats.sources import kind_of
from lpsolve.verification.answers import AnswerFile
from lpsolve.verification.bounds import certify
from lpsolve.verification.results import FolderVerification, Verification

ANSWERS = "answers"
NOT_MODELS = ("", ".md", ".rst", ".py", ".html")


def verify(
    source: str | Path, answer: str | Path | None = None, *, tol: float | None = None, **load_options: Any
) -> Verification | FolderVerification:
    """What `lpsolve verify` does. Other keywords are those of `lpsolve.load`, and apply to every model."""
    if isdir(source):  # noqa: PTH112
        verifications = {}
        for model, stored in answered_models(Path(source), answer):
            progress(f"verifying {model.name}")
            verifications[model.name] = _verify_file(model, stored, tol, load_options)
        return FolderVerification(str(source), verifications)
    if answer is None:
        raise InputError(f"{source} is not a folder. Name a model and its answer, or a folder of models.")
    return _verify_file(source, Path(answer), tol, load_options)


def inputs_of(source: str | Path, answer: str | Path | None) -> list[str | Path | None]:
    """The files that `verify` would read."""
    if isdir(source):  # noqa: PTH112
        return [path for pair in answered_models(Path(source), answer) for path in pair]
    return [source, answer]


def answered_models(folder: Path, answers: str | Path | None = None) -> list[tuple[Path, Path]]:
    """Each model in a folder, with the answer of the same name. Neither may be left over, and so go unchecked."""
    answers = folder / ANSWERS if answers is None else Path(answers)
    models, stored = _by_stem(folder), _by_stem(answers) if answers.is_dir() else {}
    if not models:
        raise InputError(f"{folder} holds no models. Put them there, and their answers in {answers}.")
    if unanswered := [model for stem, model in models.items() if stem not in stored]:
        model = unanswered[0]
        raise InputError(
            f"{model} has no answer in the folder {answers}. Move it elsewhere if it is not a model, or store one: "
            f"lpsolve solve {model} --output {answers / _stem(model)}.json"
        )
    if orphans := [answer for stem, answer in stored.items() if stem not in models]:
        raise InputError(f"{orphans[0]} has no model of the same name in {folder}. Restore the model, or remove it.")
    return [(model, stored[stem]) for stem, model in models.items()]


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _by_stem(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        is_model = path.is_file() and path.suffix.lower() not in NOT_MODELS
        if is_model and (other := files.setdefault(_stem(path), path)) != path:
            raise InputError(f"{other} and {path} differ only in their ending. Rename or remove one.")
    return files


def _verify_file(source: str | Path, path: Path, tol: float | None, load_options: dict[str, Any]) -> Verification:
    answer = AnswerFile(path)
    if load_options.get("discount") is None and answer.discount is not None and _is_table(source):
        load_options = load_options | {"discount": answer.discount}
    mdp = formats.load(source, **load_options)
    if answer.discount not in (None, mdp.discount):
        notice(f"{path} was solved at discount {answer.discount}, but is checked at {mdp.discount}. See --discount.")
    values, policy = answer.read(mdp)
    try:
        verification = certify(mdp, values, policy, tol=tol)
    except Error as error:
        raise type(error)(f"{path} against {source}: {error}") from None
    return verification if tol is not None else replace(verification, tol=max(verification.tol, answer.precision))


def _is_table(source: str | Path) -> bool:
    """A table holds no discount, so the answer's is the one meant."""
    with blaming(source):
        return kind_of(source) == "table"
