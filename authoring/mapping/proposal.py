"""`rulescore map`: a site file for a table, with the evidence for each line."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Unpack

from ...compiler.ir.program import Input, Program
from ...compiler.long_table import split_names
from ...compiler.site import Site, is_set, parse_map
from ...compiler.site_file import read_site_file
from ...errors import InputError
from ...files import PathLike, write_file
from ...grammar.source import fold
from ...responses.answers import decode_inputs, site_for
from ...responses.formats.reading import read_table
from ...responses.long.noticing import long_hint, long_layout
from ...responses.matching import Header
from ...responses.miscoding import ANSWER
from ...responses.options import DataOptions, check_options, declared_in, refuse_unused_options
from ...responses.overrun import longer_run
from ...responses.table import Options, Table, key_of
from ...rules import RulesLike, each_file
from ...runtime.decoding import INVALID, decode
from ...words import counted, listed, shortened, some
from .candidates import Candidate, Strength
from .coding import Coding, find_codings
from .direction import Backwards, find_backwards
from .numbering import find_runs
from .placing import place, without_clashes
from .profiles import Fit, Profile
from .site_text import comment, commented, entry, map_entries, subjects


@dataclass(frozen=True)
class SiteProposal:
    """`columns` has the column of each input that was placed, and `doubts` a sentence for all that is commented out."""

    text: str
    columns: dict[str, str]
    unplaced: list[str]
    doubts: list[str]

    def save(self, path: PathLike) -> None:
        write_file(path, self.text)

    def __str__(self) -> str:
        return self.text


def map_columns(rules: RulesLike | Sequence[RulesLike], data: Any, **options: Unpack[DataOptions]) -> SiteProposal:
    """Propose a site file of columns, codes and missing codes. The options that are given go into it too."""
    check_options(map_columns, options)
    programs = [one.program for one in each_file(rules)]
    given = {name: value for name, value in options.items() if is_set(value)}
    carried = (read_site_file(given["site"]) if "site" in given else {}) | given  # pyright: ignore[reportArgumentType]
    # Told of no inputs, a long table keeps each id as a column, and is not refused for those that it lacks.
    table = read_table(data, inputs_of=None if carried.keys() & {"long", "preset"} else programs, **given)
    refuse_unused_options(table, programs)
    if not table.columns:
        raise InputError(f"{table.name} has no columns")
    proposer = _Proposer(programs, table)
    has_items = table.long or any(given.is_item for given in proposer.placed)
    if not has_items and (layout := long_layout(table, declared_in(programs))):
        if not layout.keep or not layout.value:
            raise InputError(long_hint(table, declared_in(programs)))
        carried |= (long := {"long": [layout.item, layout.value], "keep": [layout.keep]})
        proposer = _Proposer(programs, read_table(table, **long))
    return proposer.proposal(carried)


class _Proposer:
    def __init__(self, programs: Sequence[Program], table: Table) -> None:
        self.programs, self.table, self.header = programs, table, Header(table)
        self.sites: dict[Program, Site] = {program: site_for(program, table) for program in programs}
        self.profiles = {
            program: [Profile(table, at, site) for at in range(len(table.columns))]
            for program, site in self.sites.items()
        }
        runs = find_runs([name.strip() for name in table.names])
        found = [one for program in programs for one in place(program, self.header, self.profiles[program], runs)]
        self.candidates = without_clashes(found)
        self.codings: list[Coding] = []
        self.doubts: list[str] = []
        done: set[str] = set()
        for program in programs:  # Inputs of one name are one question, which the first file settles.
            own = {given: at for given, at in self.placed.items() if given in program.inputs}
            fresh = {given: self.profiles[program][at] for given, at in own.items() if fold(given.name) not in done}
            done.update(fold(given.name) for given in own)
            self.codings += find_codings(
                {one: own for one, own in fresh.items() if one.name not in self.sites[program].recoded}
            )
            self._check_direction(program, own)
            by_name = [given.name for given, at in own.items() if key_of(table.columns[at].name) == key_of(given.name)]
            if longer := longer_run(program, by_name, table.by_name):
                doubt = f"the columns go on to {longer[1]}, and a longer form may number its items otherwise"
                self._doubt_names(own, doubt)

    def _doubt_names(self, inputs: Collection[Input], doubt: str) -> None:
        """Written out, the columns that have these items' names would get past the refusal of `score`."""
        columns: dict[Input, int] = {}
        for one in list(self.candidates):
            own = all(given.is_item and given in inputs for given in one.columns)
            if own and not one.doubt and one.strength in (Strength.NAME, Strength.NAMED_NUMBERING):
                self.candidates.remove(one)
                columns |= one.columns
        if columns:
            self.candidates.append(Candidate(columns, Strength.NAME, "The same names", doubt))

    @property
    def placed(self) -> dict[Input, int]:
        return {given: at for one in self.candidates if not one.doubt for given, at in one.columns.items()}

    def _check_direction(self, program: Program, placed: dict[Input, int]) -> None:
        codings = {given: coding for coding in self.codings for given in coding.inputs if given in placed}
        items = [given for given, coding in codings.items() if given.is_item and not coding.doubts]
        codes = {given.name: _answers(given, codings[given].sure) for given in items if codings[given].sure}
        options = Options.of({given.name: f"#{placed[given] + 1}" for given in items}, codes, None)
        try:
            answers = decode_inputs(program, replace(self.table, options=options, sparse=False), items)
        except InputError:
            return  # `score` says the same.
        labelled = {given for given in items if self.profiles[program][placed[given]].fit(given) == Fit.LABELS}
        inferred = {given for given in items if codings[given].by_order}
        for backwards in find_backwards(program, answers, inferred, labelled):
            inputs = [given for given in backwards.inputs if given in codings[given].inputs]
            self._turn(inputs, codings, backwards)
            if not backwards.proved:
                self._hold(inputs)

    def _turn(self, inputs: list[Input], codings: dict[Input, Coding], backwards: Backwards) -> None:
        alike = defaultdict(list)
        for given in inputs:
            codings[given].inputs.remove(given)
            alike[id(codings[given])].append(given)
        for members in alike.values():
            coding, codes = codings[members[0]], sorted(members[0].domain.values())
            opposite = dict(zip(codes, reversed(codes), strict=True))
            pairs = coding.sure or {code: code for code in codes}
            turned = {stored: opposite[code] for stored, code in pairs.items()}
            if backwards.proved:
                self.codings.append(Coding(members, turned, evidence=[*coding.evidence, backwards.doubt]))
                continue
            evidence = [*coding.evidence, "If they are not, take these codes"]
            self.codings.append(Coding(members, guessed=pairs, evidence=evidence, doubts=[backwards.doubt]))
            self.codings.append(Coding(members, guessed=turned, evidence=["If they are, take these"]))

    def _hold(self, inputs: list[Input]) -> None:
        """Their columns are held back with their codes, since `score` would otherwise run on a guess."""
        candidates = []
        for one in self.candidates:
            held = {given: at for given, at in one.columns.items() if given in inputs}
            if one.doubt or not held or one.strength >= Strength.NAME:
                candidates.append(one)
                continue
            rest = {given: at for given, at in one.columns.items() if given not in held}
            if rest:
                candidates.append(replace(one, columns=rest))
            candidates.append(replace(one, columns=held, doubt="their codes are in doubt, as [codes] says"))
        self.candidates = candidates

    def proposal(self, carried: dict[str, Any]) -> SiteProposal:
        columns = {given.name: self.header.name_for(at) for given, at in self.placed.items()}
        known = set(map(fold, columns))
        wanted = (given.name for program in self.programs for given in program.inputs if not given.tick)
        unplaced = [name for name in dict.fromkeys(wanted) if fold(name) not in known]
        stems = [PurePath(program.source.name).stem for program in self.programs]
        sections = [
            comment(
                f"Where {PurePath(self.table.name).name} stores the inputs of {listed(stems)}, as proposed by "
                "rulescore map. Check each line, then give this file as --site."
            ),
            [
                entry(name, _plain(name, value))
                for name, value in carried.items()
                if name not in ("site", "map", "codes", "missing")
            ],
            list(self._missing()),
        ]
        for name, paragraphs in (("map", list(self._map(carried, unplaced))), ("codes", list(self._codes()))):
            sections += [[f"[{name}]", *paragraphs[0]], *paragraphs[1:]] if paragraphs else []
        text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
        return SiteProposal(text, columns, unplaced, list(dict.fromkeys(self.doubts)))

    def _uncertain(self, names: Sequence[str], doubt: str, evidence: str = "") -> list[str]:
        self.doubts.append(f"{some(list(subjects(names)), 4)}: {doubt}")
        return comment(f"UNCERTAIN: {doubt}. {evidence}{'.' * bool(evidence)}")

    def _missing(self) -> Iterator[str]:
        """`missing` reaches every item. A code that is another item's answer goes among its own item's codes."""
        shared = Counter[Any]()
        for coding in self.codings:
            for value, count in coding.absent.items():
                are_items = all(given.is_item for given in coding.inputs)
                if are_items and "," not in str(value) and self._answers_nothing(value):
                    shared[value] += count
                elif coding.inputs and not coding.doubts and (domain := coding.inputs[0].domain).size <= 100:
                    same = {code: code for code in domain.values() if domain.kind != "options"}
                    coding.sure = (coding.sure or same) | {value: ""}
                    coding.evidence.append(f"{shortened(str(value))} is a usual code for no answer")
        for coding in self.codings:
            coding.sure = {value: code for value, code in coding.sure.items() if value not in shared}
        if shared:
            counts = [f"{shortened(str(value))} ({counted(count, 'cell')})" for value, count in shared.most_common()]
            yield from comment(f"Off the scale, and usual for no answer: {listed(counts)}.")
        if codes := list(dict.fromkeys([*self.table.options.no_answer, *sorted(shared, key=str)])):
            yield entry("missing", codes)

    def _answers_nothing(self, value: Any) -> bool:
        recoded = {
            given: coding.sure | coding.guessed for coding in self.codings for given in coding.inputs if coding.sure
        }
        return all(
            value not in recoded[item] if item in recoded else decode(site.readers[item.name], value) in (None, INVALID)
            for program, site in self.sites.items()
            for item in program.declared
            if item.is_item
        )

    def _map(self, carried: dict[str, Any], unplaced: list[str]) -> Iterator[list[str]]:
        found = [one for one in self.candidates if not one.doubt and one.strength < Strength.GIVEN]
        written = {fold(given.name) for one in found for given in one.columns if not self.table.long}
        if given := [(name, places) for name, places in _given_map(carried).items() if fold(name) not in written]:
            yield ["# As given.", *(entry(name, places[0] if len(places) == 1 else places) for name, places in given)]
        written = {fold(name) for name in parse_map(carried.get("column"))} | {fold(name) for name, _ in given}
        by_evidence: dict[tuple[str, int], dict[Input, int]] = defaultdict(dict)
        for one in found:
            fresh = {given: at for given, at in one.columns.items() if fold(given.name) not in written}
            written.update(fold(given.name) for given in fresh)
            if fresh:
                by_evidence[one.evidence, id(one) * (len(one.columns) > 1)] |= fresh
        for (evidence, _), columns in by_evidence.items():
            yield [*comment(f"{evidence}."), *self._entries(columns)]
        offered = set[str]()
        for one in self.candidates:
            columns = {given: at for given, at in one.columns.items() if one.doubt and given.name in unplaced}
            offered.update(names := [given.name for given in columns])
            if columns and one.paired:
                yield [*self._uncertain(names, one.doubt, one.evidence), *commented(self._entries(columns))]
            elif columns:
                seen = f"The columns are {some([self.header.name_for(at) for at in columns.values()], 30)}"
                yield [*self._uncertain(names, one.doubt, seen), *commented(entry(name, "COLUMN") for name in names)]
        if lost := [name for name in unplaced if name not in offered]:
            place = "ID" if self.table.long else "COLUMN"
            lines = [entry(name, "FIRST..LAST" if ".." in name else place) for name in subjects(lost)]
            yield [*self._uncertain(lost, f"no {'id' if self.table.long else 'column'} was found"), *commented(lines)]

    def _entries(self, columns: dict[Input, int]) -> list[str]:
        places = [self.header.name_for(at) for at in columns.values()]
        return list(map_entries([given.name for given in columns], places))

    def _codes(self) -> Iterator[list[str]]:
        if recodes := self.table.options.recodes:
            yield ["# As given.", *(entry(name, pairs) for name, pairs in recodes.items())]
        for coding in self.codings:
            if not coding.inputs or not (coding.sure or coding.guessed):
                continue
            names, evidence = [given.name for given in coding.inputs], ". ".join(coding.evidence)
            sure, every = (_answers(coding.inputs[0], pairs) for pairs in (coding.sure, coding.sure | coding.guessed))
            lines = [*comment(f"{evidence}."), *(entry(name, sure) for name in subjects(names))] if sure else []
            if coding.guessed:
                advice = [evidence] if evidence and not sure else []
                if ANSWER in every.values():
                    advice.append(f"Put the answer for each {ANSWER}")
                if sure:
                    advice.append("This would take the place of the above")
                doubt = "; ".join(coding.doubts)
                lines += self._uncertain(names, doubt, ". ".join(advice)) if doubt else comment(f"{evidence}.")
                lines += commented(entry(name, every) for name in subjects(names))
            yield lines


def _answers(given: Input, pairs: dict[Any, Any]) -> dict[Any, Any]:
    return {stored: code if isinstance(code, str) else given.domain.answer(code) for stored, code in pairs.items()}


def _given_map(carried: dict[str, Any]) -> dict[str, list[str]]:
    """The site file's entries under those of the call, with each run that goes by a table's order kept whole."""
    site = read_site_file(carried["site"]).get("map") if "site" in carried else None
    found: dict[str, list[str]] = defaultdict(list)
    for typed in Options(parse_map(site) | parse_map(carried.get("map"))).map:
        name, _, column = typed.partition("=")
        found[name].append(column)
    return found


def _plain(name: str, value: Any) -> Any:
    if name == "column":
        return {own: places[0] for own, places in parse_map(value).items()}
    return split_names(value) if name in ("long", "keep") else value
