"""Commit messages, which name files that are written but not yet visible."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ._location import NOWHERE
from ._running import Call


@dataclass(frozen=True, repr=False)
class CommitMessage:
    """One bucket's new files. Pickle it or send its JSON, and pass it whole to `Table.commit`."""

    document: dict[str, Any]

    def __repr__(self) -> str:
        return f"CommitMessage(partition={self.document['partition'].get('values')}, bucket={self.document['bucket']})"


#: Lists may be nested, so that the results of tasks need no flattening.
Messages = CommitMessage | Iterable["Messages"]


def messages_to_json(messages: Messages) -> str:
    """The form that the command line and JavaScript take."""
    return json.dumps([message.document for message in _flattened(messages)])


def messages_from_json(text: str) -> list[CommitMessage]:
    return messages_of(Call(name="check_messages", operand=text.encode()).run(NOWHERE))


def messages_to_java(messages: Messages, *, version: Literal[12, 13, 14] = 12) -> bytes:
    """The form of Java's `CommitMessageSerializer`."""
    operand = messages_to_json(messages).encode()
    return Call(name="to_java", options={"version": version}, operand=operand).run_for_bytes(NOWHERE)


def messages_from_java(serialized: bytes) -> list[CommitMessage]:
    return messages_of(Call(name="from_java", operand=bytes(memoryview(serialized))).run(NOWHERE))


def messages_of(documents: list[dict[str, Any]]) -> list[CommitMessage]:
    return [CommitMessage(document) for document in documents]


def _flattened(messages: Messages) -> Iterator[CommitMessage]:
    if isinstance(messages, CommitMessage):
        yield messages
    elif isinstance(messages, Iterable) and not isinstance(messages, str | bytes | dict):
        for part in messages:
            yield from _flattened(part)
    else:
        raise TypeError(f"expected lithify's commit messages, not a {type(messages).__name__}")
