"""Reading text, and writing files whole or not at all."""

import io
import os
import re
import shutil
import signal
import sys
import threading
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from .errors import InputError

PathLike = str | os.PathLike[str]

WESTERN = "cp1252"
CODE_PAGES = (*(f"cp{number}" for number in range(1250, 1258)), "cp874", "cp932", "cp949", "gb18030", "big5")
_MOST_WORDS = 5000
# One Western name seldom fits another code page three times as well, and one foreign name usually does.
_TIMES_AS_LIKELY = 3


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def text_encoding(content: bytes, code_pages: Sequence[str] = CODE_PAGES) -> str:
    """UTF-8, UTF-16, or the one of these code pages that the text was saved in."""
    # Unicode shows itself, and the library takes a tenth of a second to start.
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    if is_utf8(content):
        return "utf-8"
    import chardet

    # Names of columns, ids and units such as micrograms would drown the few words that tell.
    words = dict.fromkeys(re.findall(rb"[A-Za-z\x80-\xff]+", content))
    telling = [word for word in words if not word.translate(None, "°µ²½".encode(WESTERN)).isascii()][:_MOST_WORDS]
    sample = b" %s " % b" ".join(telling)
    fits = chardet.detect_all(sample, ignore_threshold=True, include_encodings=code_pages)
    western = sample.decode(WESTERN, "replace")
    alike = [fit["confidence"] for fit in fits if sample.decode(fit["encoding"] or WESTERN, "replace") == western]
    is_other = fits[0]["confidence"] > _TIMES_AS_LIKELY * max(alike, default=0)
    return (fits[0]["encoding"] or WESTERN).lower() if is_other else WESTERN


def is_read_unasked(encoding: str) -> bool:
    """Any other is a guess, which its user must confirm."""
    return encoding in ("utf-8", "utf-16", WESTERN)


def decode_text(content: bytes, name: str, code_pages: Sequence[str] = (WESTERN,)) -> str:
    """Text that is in another of the `code_pages` than Windows-1252 is refused."""
    with suppress(UnicodeError):
        if is_read_unasked(encoding := text_encoding(content, code_pages)):
            return content.decode(encoding).removeprefix("\ufeff")
    raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    """An archive with no dates in it, so that the same files give the same bytes."""
    from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

    archive = io.BytesIO()
    with ZipFile(archive, "w") as entries:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            entries.writestr(entry, content, ZIP_DEFLATED)
    return archive.getvalue()


def refuse_overwrite(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Stop if an output would replace one of the inputs. Call it before long work."""
    if os.path.exists(path) and any(os.path.exists(given) and os.path.samefile(path, given) for given in inputs):
        raise InputError(f"{path} is an input and would be overwritten: name another output")


class _Stopped(BaseException):
    """A signal that would have ended the process."""


@contextmanager
def tidy_if_stopped() -> Iterator[None]:
    """SIGTERM and SIGHUP end the process only once the block has cleaned up, since scratch files hold answers."""

    def stop(number: int, frame: object) -> None:
        raise _Stopped(number)

    ending = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in ending if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, stop)
    try:
        try:
            yield
        finally:
            for number in taken:
                signal.signal(number, signal.SIG_DFL)
    except _Stopped as stopped:
        if taken:
            signal.raise_signal(stopped.args[0])
        raise


@contextmanager
def writing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[IO[bytes]]:
    """A stream whose content reaches `path` only if the block finishes."""
    refuse_overwrite(path, inputs)
    descriptor = _descriptor(os.fspath(path))
    if descriptor is None and (os.path.isfile(path) or not os.path.exists(path)):
        with _replacing(path) as scratch, open(scratch, "wb") as stream:
            yield stream
    else:
        # Opened again by its name, `/dev/stdout` would empty the log that it is appending to.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as pipe, holding_back(pipe) as stream:
            yield stream


def _descriptor(name: str) -> int | None:
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,6})", name)
    return int(found[1]) if found else {"/dev/stdout": 1, "/dev/stderr": 2}.get(name)


@contextmanager
def holding_back(pipe: IO[bytes]) -> Iterator[IO[bytes]]:
    """A pipe cannot take back what it was sent, and the last line may yet be refused."""
    from tempfile import TemporaryFile

    with TemporaryFile() as held:
        yield held
        held.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(held, pipe, 1 << 20)
    pipe.flush()


@contextmanager
def _replacing(path: PathLike) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.getpid()}.{target.name}")
    with tidy_if_stopped():
        try:
            scratch.touch()
            if target.exists():
                shutil.copymode(target, scratch)  # A private file stays private.
            yield scratch
            os.replace(scratch, target)
        except OSError as error:
            if error.errno and error.filename in (None, str(scratch), scratch):
                raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error
            raise
        finally:
            if scratch.exists():
                scratch.unlink()


def encoded(content: str | bytes) -> bytes:
    """UTF-8. A file's name in the text may hold bytes that the locale could not read, kept as surrogates."""
    if isinstance(content, bytes):
        return content
    try:
        return content.encode()
    except UnicodeEncodeError:
        escaped = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", content)
        return escaped.encode(errors="surrogateescape").decode(errors="replace").encode()


def write_file(path: PathLike, content: str | bytes, inputs: Iterable[PathLike] = ()) -> None:
    with writing(path, inputs) as stream:
        stream.write(encoded(content))


def write_folder(folder: PathLike, files: Mapping[str, str | bytes], inputs: Sequence[PathLike] = ()) -> None:
    """Files that belong together: none is replaced until all are written."""
    is_new = not os.path.exists(folder)
    Path(folder).mkdir(exist_ok=True)
    try:
        with ExitStack() as stack:
            for name, content in files.items():
                stream = stack.enter_context(writing(Path(folder, name), inputs))
                stream.write(encoded(content))
                stream.flush()
    finally:
        if is_new and not os.listdir(folder):
            os.rmdir(folder)
