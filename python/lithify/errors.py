"""One exception for each of the core's error codes."""

from typing import ClassVar


class LithifyError(Exception):
    """Any failure of an operation. `file` is relative to the table, and `hint` says what to do."""

    code: ClassVar[str]

    def __init__(self, message: str, file: str | None = None, hint: str | None = None) -> None:
        super().__init__(message, file, hint)
        self.message = message
        self.file = file
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class CorruptError(LithifyError):
    """A file of the table is damaged or missing."""

    code = "corrupt"


class InvalidInputError(LithifyError, ValueError):
    """An argument or a row is wrong. Nothing has changed."""

    code = "invalid-input"


class NotATableError(LithifyError):
    """There is no table at the address."""

    code = "not-a-table"


class MemoryLimitError(LithifyError):
    """The work needs more than its memory budget."""

    code = "memory-limit"


class UnsupportedError(LithifyError):
    """The table or its store needs something that lithify lacks. Nothing has been written."""

    code = "unsupported"


class ConflictError(LithifyError):
    """Another writer has changed what the work began from. It can be done again."""

    code = "conflict"


class StorageError(LithifyError):
    """The store or the catalog has failed."""

    code = "storage"


class AbortedError(LithifyError):
    """The operation was stopped."""

    code = "aborted"


class InternalError(LithifyError):
    """A fault in lithify itself, such as a panic."""

    code = "internal"


_BY_CODE = {kind.code: kind for kind in LithifyError.__subclasses__()}


def error_of(code: str, message: str, file: str | None, hint: str | None) -> LithifyError:
    """The exception for a failure that a report holds."""
    return _BY_CODE[code](message, file, hint)
