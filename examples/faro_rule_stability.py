"""Which severity rules keep coming back, in the design of Faro, Tejada and Al-Delaimy.

    python examples/faro_rule_stability.py [DATA --items PHQ1..PHQ9 --fields sex,age --missing 7,9] [--resamples 1000]

Trees grow on the items alone and on the items with each field, under nine settings, on 70% of the rows. The paper's
node sizes of 500, 1,000 and 2,000 in 20,585 respondents are scaled to the data. Without DATA the respondents are
simulated, so the figures are not the paper's.
"""

import argparse

from simulate_phq9 import simulate

from rulescore.cli.display import deliver
from rulescore.learning.stability.stability import stability
from rulescore.responses.formats.reading import read_table


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?")
    parser.add_argument("--items", default="PHQ1..PHQ9")
    parser.add_argument("--fields", help="sex,age on simulated data")
    parser.add_argument("--bands", default="minimal,10,moderate,20,severe", help="GAD-7: minimal,10,moderate,15,severe")
    parser.add_argument("--missing")
    parser.add_argument("--resamples", type=int, default=50, help="the paper took 1000")
    parser.add_argument("-o", "--output", help="write report.html instead of printing")
    arguments = parser.parse_args()
    table = read_table(arguments.data or simulate(20_585), missing=arguments.missing)
    fields = (arguments.fields or ("" if arguments.data else "sex,age")).split(",")
    sizes = [max(round(size * len(table) / 20_585), 2) for size in (500, 1000, 2000)]
    found = stability(
        table,
        items=arguments.items,
        bands=arguments.bands,
        predictors=[["items"], *(["items", field] for field in fields if field)],
        min_split=sizes,
        min_leaf=sizes,
        resamples=arguments.resamples,
    )
    deliver(found.document(), found, False, arguments.output, filter(None, [arguments.data]))


if __name__ == "__main__":
    main()
