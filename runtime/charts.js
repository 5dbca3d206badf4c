// Stands in for trees.js where every sum is a points chart: tables on one input each, which need no masks.
// charts.py is its twin.

// A row is [input, starts, points]. An input has 128 cells for its answers, and one for a blank, which could earn any.
function makeChart(inputs, rows) {
	var low = new Float64Array(129 * inputs), high = new Float64Array(low);
	rows.forEach(function (row) {
		var at = 129 * row[0], starts = row[1], points = row[2];
		for (var value = starts[0], step = 0; value < starts[0] + 128; value++) {
			if (value === starts[step + 1]) step++;
			high[at + (value & 127)] = low[at + (value & 127)] += points[step];
		}
		low[at + 128] += Math.min.apply(null, points);
		high[at + 128] += Math.max.apply(null, points);
	});
	return { low: low, high: high };
}

function chartRange(chart, values) {
	for (var low = 0, high = 0, at = 0; at < values.length; at++) {
		var cell = 129 * at + (isNaN(values[at]) ? 128 : values[at] & 127);
		low += chart.low[cell];
		high += chart.high[cell];
	}
	return { low: low, high: high, awaited: [] };
}
