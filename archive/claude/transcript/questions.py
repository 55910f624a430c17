"""The questions that Claude asks with its AskUserQuestion tool, and the user's answers."""

from contextlib import suppress

import msgspec

from archive.claude.transcript.records import decoded


class Option(msgspec.Struct):
    label: str
    description: str = ""


class Question(msgspec.Struct):
    question: str
    options: list[Option] = []


class _Annotation(msgspec.Struct):
    notes: str = ""


class _Answers(msgspec.Struct):
    questions: list[Question] = []
    answers: dict[str, str | list[str]] = {}
    annotations: dict[str, _Annotation] = {}


def typed_answers(result: msgspec.Raw) -> str:
    """What the user wrote in answer to Claude's questions, as opposed to the options that they picked."""
    with suppress(msgspec.ValidationError):
        form = msgspec.convert(decoded(result), _Answers)
        labels = {option.label for question in form.questions for option in question.options}
        # Several picks are joined by commas, and a label may have commas of its own.
        pieces = {piece for label in labels for piece in label.split(", ")}
        answers = (each if isinstance(each, str) else ", ".join(each) for each in form.answers.values())
        typed = [answer for answer in answers if not pieces.issuperset(answer.split(", "))]
        return "\n\n".join(filter(None, [*typed, *(each.notes for each in form.annotations.values())])).strip()
    return ""
