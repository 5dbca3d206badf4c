"""Tells what a model's file holds, without running anything in it."""

import pickletools
import re
from pathlib import Path

from ....errors import InputError
from ....files import PathLike, decode_text
from .fitted import MODEL_BYTES
from .models import SavedModel, is_saved_model

# A pickle, and each kind of compression that joblib writes.
_BINARY = re.compile(
    rb"\x80[\x02-\x05]|x[\x01\x5e\x9c\xda]|\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x5d\x00\x00|\x04\x22\x4d\x18|ZF0x"
)


def text_of(path: Path) -> str | None:
    """None for a file that may be a pickle."""
    with path.open("rb") as stream:
        content = stream.read(4096)
        if re.match(rb"\{[LlIiU]\0*.learner|binf|CONFIG-offset", content, re.DOTALL):
            raise InputError(f'{path} is in one of XGBoost\'s binary formats: save it with save_model("model.json")')
        if _is_pickle(content):
            return None
        content += stream.read(MODEL_BYTES)
    if not content.strip():
        raise InputError(f"{path} is empty")
    if len(content) > MODEL_BYTES:
        raise InputError(f"{path} is over the limit of {MODEL_BYTES // 10**6} MB for a model's file")
    try:
        return decode_text(content, str(path))
    except InputError:
        return None


def _is_pickle(start: bytes) -> bool:
    """The first two protocols have no mark, and one of them is all text. A pickled model starts by naming a class."""
    if start.startswith(b"x^") and start[:40].isascii():
        return False
    if _BINARY.match(start):
        return True
    try:
        opcodes = [opcode.name for (opcode, _, _), _ in zip(pickletools.genops(start), range(3), strict=False)]
    except ValueError:
        return False
    return opcodes[0] == "GLOBAL" and opcodes[1] in ("PUT", "BINPUT")


def read_model_file(file: PathLike) -> SavedModel:
    text = text_of(Path(file))
    if text is None or not is_saved_model(text):
        raise InputError(f"{file} is not a model as XGBoost or LightGBM saves one: rulescore.export reads other files")
    return SavedModel(text, str(file))
