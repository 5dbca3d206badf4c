"""`--where`: a condition of the rule language over the table's columns, read as answers are read."""

from ...compiler.ir.terms import Terms
from ...compiler.lowering.lowerer import Lowered, Lowering
from ...compiler.site import make_reader
from ...compiler.where import OTHER, Where, parse_where
from .answers import Column, invalid_mark
from .computing.scoring import add_terms
from .fragments import Sql, case
from .query import ROW, Select
from .reading import times
from .reading.decoding import Decoder
from .reading.long_rows import LongRows, Period
from .reading.sources import Source


def add_filter(source: Source, table: str) -> str:
    """Add layers that keep the rows for which the condition is true, and name the last.

    In a long table, the part that holds dates only marks the rows, so that no questionnaire is cut in two.
    """
    query, where = source.query, parse_where(source.settings.where)
    where.program(source.known_columns())  # Refuses a bare word that is a column in the other part.
    in_long_table = isinstance(source, LongRows) and not source.settings.profile
    of_rows, of_dates = where.parted() if in_long_table else (where, None)
    if of_rows:
        source.also_carried = [source.name(column) for column in of_dates.columns] if of_dates else []
        taken = _add_test(source, table, of_rows)
        query.extend("where", "The rows that --where takes.", {}, where=taken.text)
        table = query.last
    if of_dates and isinstance(source, LongRows):
        source.also_carried, column = [], query.column("in_period")
        within = case([(_add_test(source, table, of_dates).text, "1")], "0")
        query.extend("period", "The rows within the dates of --where.", {column: within})
        source.also_carried, source.period = [column], Period(column, source.layout.is_dated_by(of_dates.columns))
    return query.last


def _add_test(source: Source, table: str, where: Where) -> Sql:
    query, dialect = source.query, source.dialect
    program = where.program(source.known_columns())
    terms = Terms()
    lowering = Lowering(program, "general", terms, dialect.bitwise)
    holds = lowering.truth(program.alerts[0]).true
    columns = {name: f"{ROW}.{name}" for name in source.carried()}
    read, seconds = {}, {}
    for given in where.times(program):
        text, read[given] = query.column(f"{given.name}_text"), Column(query.column(f"where_{given.name}"))
        columns[text] = times.text_of(dialect, [f"{ROW}.{source.name(given.name)}"])
        seconds[read[given].name] = f"CAST({times.instant(dialect, text)} AS {dialect.double}) / 1000000"
    for given in (given for given in program.inputs if given not in read):
        domain, reader = given.domain, make_reader(given.domain, given.name)
        other = domain.labels.index(OTHER) if domain.kind == "options" else invalid_mark(domain, ())
        # A boolean column is 0 and 1 to a number, and false and true to a label.
        no, yes = (reader.listed.get(word) for word in ("false", "true")) if domain.kind == "options" else (0, 1)
        booleans = (other if no is None else no, other if yes is None else yes)
        decoder = Decoder(dialect, reader._replace(booleans=booleans), domain, other)
        read[given] = Column(query.column(f"where_{given.name}"), marks=[other])
        columns[read[given].name] = decoder.from_anything(f"{ROW}.{source.name(given.name)}")
    query.start("table", "", Select(columns, f"{table} {ROW}", where=source.wanted_rows(), fenced=True))
    if seconds:
        query.extend("times", "Times in seconds since 1970.", seconds).fenced = True
    return add_terms(query, read, terms, Lowered({"taken": holds}, {})).tests["taken"]
