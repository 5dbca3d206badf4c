"""`Words`: every text of a rule file and of its forms, in one language."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

from ...errors import DataWarning, InputError, did_you_mean
from ...words import counted, listed, quoted, some
from ..ir.program import Ask, Decision, Definition, Domain, Input, Member, Program
from .answers import other_labels
from .keys import NONE_TICKED, Text, ask_key, heading_key, item_key, label_keys, result_key, texts_of, value_key
from .table import BASE, Columns, WordingOption, WordingTable, bare_key, language_code, read_wording

BASE_LANGUAGE = "en"  # That of the forms' own words, and so of the `text` column.
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_KINDS = "title instructions source item label scale caption outcome say form".split()
_HOW_TO_ADD_ROWS = "; `rulescore wording` with --wording adds the rows that a table lacks"
_RIGHT_TO_LEFT = "ar arc ary arz ckb dv fa he iw ks nqo prs ps rhg sd syr ug ur yi Arab Hebr Syrc Thaa Nkoo".split()


class WordingWarning(DataWarning):
    """A form would show names in place of questions."""


def _in_need_of_words(program: Program) -> list[Input]:
    inputs = [given for given in program.inputs if not given.tick]
    return [given for given in inputs if given.is_item] or inputs


class Words:
    """A text that neither the file nor the table has is "". One that a language lacks raises `InputError`.

    These are for showing. What is stored and what is scored keep the rule file's own names, options and outcomes.
    """

    def __init__(self, program: Program, texts: dict[str, Text], table: WordingTable, column: str) -> None:
        self.program, self._texts, self._table, self._column = program, texts, table, column
        self.language = BASE_LANGUAGE if column == BASE else column

    @property
    def right_to_left(self) -> bool:
        language, *rest = self.language.split("-")
        return next((part for part in rest if len(part) == 4), language) in _RIGHT_TO_LEFT

    def title(self, member: Member | None = None) -> str:
        """Of one of `program.members`, or of them all."""
        members = [member] if member else self.program.members
        return " + ".join(self._text(heading_key("title", one)) or one.stem for one in members)

    def instructions(self, member: Member) -> str:
        return self._text(heading_key("instructions", member))

    def source(self, member: Member) -> str:
        return self._text(heading_key("source", member))

    def item(self, given: Input) -> str:
        """An item's or a field's wording, or else its name."""
        return self._text(item_key(given)) or given.name

    def said_before(self, ask: Ask) -> str:
        """An ASK's own SAY."""
        return self._text(ask_key(ask))

    def instructions_for(self, given: Input) -> str:
        """What stands above a question: its ASK's SAY, or else its file's instructions. A field has none."""
        ask = self._asks.get(given)
        return (ask and self.said_before(ask)) or (self.instructions(self._members[given]) if given.is_item else "")

    def label(self, given: Input, code: int | float) -> str:
        """An answer's label, or else its code."""
        value = value_key(given.domain.answer(code))
        return self._label(given, value) or value

    def missing_label(self, given: Input, value: int | float | str) -> str:
        """For one of `given.domain.missing`."""
        return self._label(given, value_key(value))

    def none_label(self, given: Input) -> str:
        """For a TICK ANY item: its OR label, or else the forms' own."""
        return self._label(given, NONE_TICKED) or self.own("tick_none")

    def caption(self, result: Definition) -> str:
        return self._text(result_key("caption", result))

    def outcome(self, decision: Decision, position: int) -> str:
        outcome = decision.outcomes[position]
        return self._text(result_key("outcome", decision, position)) or value_key(float(outcome))

    def say(self, result: Definition, position: int | None = None) -> str:
        """The SAY of an alert, or of the outcome at a position."""
        return self._text(result_key("say", result, position))

    def advice(self, alert: Definition) -> str:
        """What to tell someone for whom an alert is raised: its SAY, or else the forms' own advice."""
        return self.say(alert) or self.own("advice")

    def what_to_type(self, domain: Domain) -> str:
        name = "type_number" if domain.kind == "real" else "type_whole"
        if math.isinf(domain.high):
            return self.own(name)
        low, high = (format(Decimal(repr(end)), "f").removesuffix(".0") for end in (domain.low, domain.high))
        return self.own(f"{name}_between", low=low, high=high)

    def own(self, name: str, /, **values: str) -> str:
        """One of `OWN_WORDS`. A placeholder that is given no value stays, for a host to fill."""
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), self._text(f"form.{name}"))

    @property
    def unworded(self) -> list[Input]:
        """The items that a form would show by their names, or the fields, in a file that has nothing else."""
        return [given for given in _in_need_of_words(self.program) if not self._cell(self._column, item_key(given))]

    def refuse_any_blank(self, own: Iterable[str] = ()) -> None:
        """Among the file's texts and some of the forms' own, before any is shown."""
        self.refuse_blanks([*(key for key in self._texts if not key.startswith("form.")), *(f"form.{x}" for x in own)])

    def refuse_blanks(self, keys: Iterable[str]) -> None:
        if blank := [key for key in keys if self._is_lacking(key)]:
            raise InputError(
                f"{self._table.name} has no {self._column} text for {some(blank, 6)}: fill in "
                f"{'that cell' if len(blank) == 1 else 'those cells'}, or choose another --language"
                + ("" if bare_key(blank[0]) in self._table.columns[self._column] else _HOW_TO_ADD_ROWS)
            )

    @cached_property
    def _members(self) -> dict[Input, Member]:
        """The first file that has each input."""
        return {given: member for member in reversed(self.program.members) for given in member.inputs}

    @cached_property
    def _asks(self) -> dict[Input, Ask]:
        return {given: ask for ask in self.program.asks for given in ask.items}

    @cached_property
    def _labels_begun(self) -> set[str]:
        """The rows of each list of bare codes that this language has begun to label."""
        lists = {key: key.rpartition(".")[0] for key, text in self._texts.items() if text.offered}
        bare = [key for key in lists if key.startswith(("label.", "scale.")) and not self._cell(BASE, key)]
        begun = {lists[key] for key in bare if self._cell(self._column, key)}
        return {key for key in bare if lists[key] in begun}

    def _cell(self, column: str, key: str) -> str:
        cell = self._table.columns[column].get(bare_key(key), "") if column in self._table.columns else ""
        return cell or (self._texts[key].text if column == BASE and key in self._texts else "")

    def _is_lacking(self, key: str) -> bool:
        """A row that is blank in `text` too, as for a code that needs no label, may stay blank. An item may not."""
        if self._column == BASE:
            return False
        is_needed = self._cell(BASE, key) or key.startswith("item.") or key in self._labels_begun
        return bool(is_needed) and not self._cell(self._column, key)

    def _text(self, key: str) -> str:
        if self._is_lacking(key):
            self.refuse_blanks(dict.fromkeys([key, *self._texts]))
        return self._cell(self._column, key)

    def _label(self, given: Input, value: str) -> str:
        own, *shared = label_keys(given, value)
        has_own_row = own not in self._texts or self._texts[own].offered
        return self._text(own) or ("" if has_own_row else self._text(shared[0]))


def languages_of(program: Program, wording: WordingOption = None, language: str | None = None) -> list[Words]:
    """The chosen language alone, or else each one in the table, with `text` first. With no table it is the file's."""
    texts, table = texts_of(program), chosen_table(wording, language)
    _check_fit(program, texts, table)
    columns = [column for column in table.columns if column != BASE]
    base = Words(program, texts, table, BASE)
    others = [Words(program, texts, table, column) for column in columns]
    if language and others:
        others[0].refuse_blanks(key for key in texts if bare_key(key) in table.columns[columns[0]])
    # A site may word a licensed instrument in its own language only.
    is_empty = len(base.unworded) == len(_in_need_of_words(program))
    if others and (language or is_empty or BASE_LANGUAGE in columns):
        return sorted(others, key=lambda words: words.language != BASE_LANGUAGE)
    return [base, *others]


def words_in(program: Program, wording: WordingOption = None, language: str | None = None) -> Words:
    """For what shows one language."""
    return languages_of(program, wording, language)[0]


def warn_of_unworded(words: Words, has_table: bool) -> None:
    if not words.unworded:
        return
    program, names = words.program, [given.name for given in words.unworded]
    files = " ".join(map(quoted, program.source.name.split(", ") if program.joined else [program.source.name]))
    how = (
        "Fill in their `item.` rows of the wording table"
        if has_table
        else f"Run `rulescore wording {files} -o words.csv`, fill in that table, and add `--wording words.csv`"
    )
    message = f"there is no wording for {counted(len(names), 'question')}, shown by name: {some(names, 4)}. {how}"
    warnings.warn(message, WordingWarning, stacklevel=6)


def checked_table(program: Program, wording: WordingOption, language: str | None) -> WordingTable:
    """For what reads answers, and needs no more than the rows that are there."""
    table = chosen_table(wording, language)
    if table.columns:
        languages_of(program, table, language)
    return table


def chosen_table(wording: WordingOption, language: str | None) -> WordingTable:
    """The table with only `text` and the chosen language, or, if none is chosen, with each that has any words."""
    table = read_wording(wording)
    if not language:
        return table._replace(columns={name: cells for name, cells in table.columns.items() if any(cells.values())})
    code = BASE if language == BASE else language_code(language)
    if code not in (*table.columns, BASE, BASE_LANGUAGE):
        if wording is None:
            raise InputError(f"--language {language} needs --wording: a table that has a column for that language")
        others = listed(column for column in table.columns if column != BASE)
        hint = f"it has {others}" if others else "add one, named by the language's code"
        raise InputError(f"{table.name} has no column for the language {language}; {hint}")
    return table._replace(columns={name: cells for name, cells in table.columns.items() if name in (BASE, code)})


def recorded(program: Program, wording: WordingOption, language: str | None, shown: bool) -> Columns:
    """The cells that change this file's words, as a header records them and as `wording` takes them again.

    Unless the texts are `shown`, only the labels matter.
    """
    texts, table = texts_of(program), chosen_table(wording, language)
    for words in languages_of(program, table, language):
        if shown:
            words.refuse_any_blank()
    texts = {key: text for key, text in texts.items() if shown or key.startswith(("label.", "scale."))}
    known = {bare_key(key): text.text for key, text in texts.items()}
    columns = {
        column: {key: cells[key] for key in known if cells.get(key) and (column != BASE or cells[key] != known[key])}
        for column, cells in table.columns.items()
    }
    return {column: cells for column, cells in columns.items() if cells or column != BASE}


def _check_fit(program: Program, texts: dict[str, Text], table: WordingTable) -> None:
    """Rows for other files are no fault, so that a short form can share a table."""
    if not table.columns:
        return
    known = {bare_key(key): text for key, text in texts.items()}
    rows = dict.fromkeys(key for cells in table.columns.values() for key in cells)
    items = [key for key in rows if key.startswith("item.")]
    if items and program.inputs and not known.keys() & items:
        raise InputError(
            f"{table.name} is for another rule file: it words {some([key[5:] for key in items], 3)}, "
            f"and {program.source.name} has {some([given.name for given in program.inputs], 3)}"
        )
    absent = {key.casefold(): key for key in known if key not in rows}
    for key in rows:
        kind = key.partition(".")[0]
        if key not in known and (key.casefold() in absent or kind not in _KINDS):
            hint = did_you_mean(key, absent.values()) or "`rulescore wording` writes the keys"
            raise InputError(f"{table.name} has a row {some([key])}, which is no key; {hint}")
    for column, cells in table.columns.items():
        for key, cell in cells.items():
            if cell and key in known and key.startswith("form."):
                _check_placeholders(cell, known[key].text, f"{table.name}: {key}, under {column},")
        for given in program.inputs:
            if not given.tick:
                other_labels(table, given, [column])


def _check_placeholders(text: str, original: str, place: str) -> None:
    wanted = dict.fromkeys(found[0] for found in _PLACEHOLDER.finditer(original))
    if {found[0] for found in _PLACEHOLDER.finditer(text)} != wanted.keys():
        needs = f"must hold {listed(wanted)}, untranslated, and no other" if wanted else "cannot hold a"
        raise InputError(f"{place} {needs} name in braces")
