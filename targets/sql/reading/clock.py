"""The layers that order a long table's rows: into questionnaires, and into answers that stand or were replaced."""

from ....compiler.long_table import LONGEST_FORM_DAYS
from ..fragments import TEST, Sql, all_of, any_of, case
from . import times
from .long_rows import LongRows
from .pivot import Pivot
from .sources import INVALID_TICKS, Slot, nothing_code


class Clock:
    """The columns of --when and --latest: `stored` are read from the table, and `instants` computed from those."""

    def __init__(self, source: LongRows) -> None:
        query, dialect, layout = source.query, source.dialect, source.layout
        self.source, self.stored, self.instants = source, dict[str, str](), dict[str, str]()
        self.orders: list[str] = []
        self.remark = "Times in microseconds. Only dates, timestamps and text such as 2025-03-01 09:00 can be ordered."
        self.remark *= bool(layout.when or layout.latest)
        if layout.when:
            self.time, text, self.instant = query.column("time"), query.column("time_text"), query.column("instant")
            parts = list(map(source.stored, layout.times))
            shown = f"COALESCE({', '.join(parts)})" if len(parts) > 1 else parts[0]
            self.stored |= {text: source.time_text()} | ({} if layout.day_and_time else {self.time: shown})
            self.time = text if layout.day_and_time else self.time
            self.instants[self.instant] = times.instant(dialect, text)
        if layout.latest and layout.latest == layout.when:
            self.orders = [self.instant]
        elif layout.latest:
            column, text = source.stored(layout.latest), query.column("latest_text")
            self.orders = [query.column("latest_number"), query.column("latest_instant")]
            self.stored[self.orders[0]] = times.number_in(dialect, column)
            self.stored[text] = times.with_a_day(dialect, times.text_of(dialect, [column]))
            self.instants[self.orders[1]] = times.instant(dialect, text)
            self.latest_text = text

    def add_questionnaires(self, pivot: Pivot) -> None:
        query, instant, seconds = self.source.query, self.instant, self.source.layout.within
        window = f"OVER (PARTITION BY {', '.join(pivot.groups)} ORDER BY {instant} DESC)"
        is_last, pivot.number = query.column("is_last"), query.column("questionnaire")
        near = f"LAG({instant}) {window} - {instant} <= {seconds * 10**6}"
        gap = f"{seconds // 60} minutes" if seconds % 60 == 0 else f"{seconds} seconds"
        remark = f"An answer ends its questionnaire unless another follows within {gap}."
        query.extend("gaps", remark, {is_last: case([(f"{instant} IS NULL", "NULL"), (near, "0")], "1")})
        number = case([(f"{instant} IS NOT NULL", f"SUM({is_last}) {window}")], None)
        query.extend("numbered", "Questionnaires are counted back from the last.", {pivot.number: number})
        pivot.is_last, pivot.time = f"{is_last} = 1", self.time

    def add_latest(self, pivot: Pivot, value: str, alone: str, lists: list[Slot]) -> str:
        """`alone` is a row of the `lists` of ticks as it is read if it holds one choice."""
        query = self.source.query
        within = ", ".join([*pivot.groups, *filter(None, [pivot.number]), *pivot.places])
        earlier = any_of(Sql(f"{order} < MAX({order}) OVER (PARTITION BY {within})", TEST) for order in self.orders)
        latest, arms = query.column("latest_value"), [(earlier.text, "NULL")]
        remark = "An answer that a later one replaces is dropped. One whose order is not known may be the latest."
        if lists:
            is_earlier, is_whole = query.column("is_earlier"), query.column("is_whole_answer")
            several = [
                (
                    pivot.is_one_of([slot]).text,
                    f"{alone} IN ({slot.decoder.invalid}, {nothing_code(slot.given.domain)})",
                )
                for slot in lists
            ]
            whole = case([(f"{own} AND {value} >= 0 AND {test}", "1") for own, test in several], "0")
            query.extend("order", "", {is_earlier: case([(earlier.text, "1")], "0"), is_whole: whole})
            doubtful = [
                f"{value} IS NOT NULL",
                f"MAX({is_whole}) OVER (PARTITION BY {within}) = 0",
                f"MIN({is_earlier}) OVER (PARTITION BY {within}, CAST({alone} AS {query.dialect.integer})) = 1",
            ]
            in_doubt = all_of([pivot.is_one_of(lists), *(Sql(test, TEST) for test in doubtful)])
            arms = [(f"{is_earlier} = 0", value), (in_doubt.text, str(INVALID_TICKS))]
            remark += " Where each tick has a row, one that is not among the latest may stand or not, and is invalid."
        query.extend("latest", remark, {latest: case(arms, None if lists else value)})
        stands = Sql(f"{latest} IS NOT NULL", TEST)
        pivot.ticked = {choice: all_of([stands, test]) for choice, test in pivot.ticked.items()}
        return latest

    def add_cuts(self, pivot: Pivot, in_period: str) -> None:
        query = self.source.query
        cut, form = query.column("cut"), ", ".join([*pivot.groups, *filter(None, [pivot.number])])
        remark = "A questionnaire that is only partly within those dates is invalid."
        query.extend("cuts", remark, {cut: f"1 - MIN({in_period}) OVER (PARTITION BY {form})"})
        pivot.spoiling[cut] = self.source.rows

    def add_sittings(self, pivot: Pivot, items: list[Slot]) -> None:
        query, gap, time = self.source.query, LONGEST_FORM_DAYS * 86400 * 10**6, self.orders[-1]
        is_item, day = pivot.is_one_of(items), query.column("unread_day")
        unread = all_of([is_item, *(Sql(f"{order} IS NULL", TEST) for order in self.orders)])
        of_items = {day: case([(unread.text, times.without_clock(query.dialect, self.latest_text))], None)}
        if set(self.source.ids.values()) != set(items):
            time = query.column("item_time")
            of_items[time] = case([(is_item.text, self.orders[-1])], None)
        query.extend("item_times", "A day that cannot be read is kept as text.", of_items)
        of_form = f"OVER (PARTITION BY {', '.join(pivot.groups)})"
        of_item = f"OVER (PARTITION BY {', '.join([*pivot.groups, *pivot.places])})"
        first, last, start = map(query.column, ("item_first", "item_last", "form_start"))
        spans = {first: f"MIN({time}) {of_item}", last: f"MAX({time}) {of_item}", start: f"MIN({time}) {of_form}"}
        query.extend("spans", "When each item was first and last answered.", spans).fenced = True
        whole: dict[str, str] = {}

        def of_all(wish: str, function: str, value: str) -> str:
            whole[name := query.column(wish)] = f"{function}({value}) {of_form}"
            return name

        apart = f"{of_all('newest_answer', 'MAX', last)} - {of_all('oldest_answer', 'MIN', last)} > {gap}"
        no_correction = [f"{of_all('last_begun', 'MAX', first)} - {start} > {gap}"]
        for late in (f"CASE WHEN {last} - {start} > {gap} THEN {place} END" for place in pivot.places):
            no_correction.append(f"{of_all('first_late_item', 'MIN', late)} < {of_all('last_late_item', 'MAX', late)}")
        days_differ = f"{of_all('first_unread_day', 'MIN', day)} < {of_all('last_unread_day', 'MAX', day)}"
        query.extend("form_spans", "", whole).fenced = True
        mixed = f"{apart}\n  AND ({' OR '.join(no_correction)})"
        name = query.column("mixed")
        pivot.spoiling[name] = items
        remark = f"Answers over {LONGEST_FORM_DAYS} days apart are not one form, but for the correction of one item."
        remark += " Nor are answers on different days that cannot be read."
        query.extend("sittings", remark, {name: case([(mixed, "1"), (days_differ, "1")], "0")})
