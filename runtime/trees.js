// Adds up many trees that are held as data. trees.py is its twin.

// A tree is a leaf's whole number or a fork, [input, cut, left, right]. An answer goes left if it is below the cut, or
// among its codes. A blank could go either way, unless a fifth entry gives the place of its branch, 2 or 3.
function branchOf(fork, value) {
	if (isNaN(value)) return fork[4];
	return (typeof fork[1] === "number" ? value < fork[1] : fork[1].indexOf(value) >= 0) ? 2 : 3;
}

// The lowest and the highest total, and the input of each fork that could go either way.
function treesRange(model, values, invalid, absent) {
	var range = { low: 0, high: 0, awaited: [] }, seen = [], low, high, isTable;
	function walk(node) {
		while (typeof node !== "number") {
			var at = node[0], branch = invalid[at] || absent && absent[at] ? 0 : branchOf(node, values[at]);
			if (!branch && !isTable && !seen[at]) seen[at] = range.awaited.push(at);
			if (!branch) walk(node[2]);
			node = node[branch || 3];
		}
		low = Math.min(low, node);
		high = Math.max(high, node);
	}
	model.trees.forEach(function (tree, position) {
		low = Infinity, high = -Infinity, isTable = position < model.tables;
		walk(tree);
		range.low += low;
		range.high += high;
	});
	return range;
}

// Each leaf is a bit. The answers to a group of inputs have a mask of the leaves that they leave within reach.
function makeTrees(groups, tables, trees) {
	var forks = [], leaves = [], every = [];
	function place(node) {
		if (typeof node === "number") {
			every[leaves.length >> 5] |= 1 << leaves.length;
			return leaves.push(node);
		}
		var edges = [leaves.length, place(node[2]), place(node[3])];
		(forks[node[0]] = forks[node[0]] || []).push({ fork: node, edges: edges });
		return leaves.length;
	}
	trees.forEach(function (tree) {
		var start = leaves.length, size = place(tree) - start;
		// The next tree is likely as large, and is quicker to read if it lies within one word.
		if (size <= 32 && size > (-leaves.length & 31)) while (leaves.length % 32) leaves.push(0);
	});
	groups = groups.map(function (inputs) {
		var cuts = inputs[0].length > 1 ? [] : forks[inputs[0][0]].map(function (each) { return each.fork[1]; });
		cuts = cuts.filter(function (cut) { return typeof cut === "number"; }).sort(function (a, b) { return a - b; });
		var size = inputs.reduce(function (rows, each) { return rows * (each[2] - each[1] + 1 || cuts.length + 1); }, 1);
		return { inputs: inputs, ends: new Int32Array([].concat.apply([], inputs)), cuts: cuts, masks: Array(size) };
	});
	return {
		groups: groups, tables: tables, trees: trees, forks: forks, leaves: new Float64Array(leaves),
		every: new Int32Array(every), reached: new Int32Array(every)
	};
}

function maskOf(model, position, values) {
	if (position >= model.groups.length) return model.every;
	var group = model.groups[position], ends = group.ends, row = 0;
	for (var last = group.cuts.length; row < last;) {
		var middle = row + last >> 1;
		if (values[ends[0]] < group.cuts[middle]) last = middle;
		else row = middle + 1;
	}
	for (var i = 2; i < ends.length; i += 3) row = row * (ends[i] - ends[i - 1] + 1) + values[ends[i - 2]] - ends[i - 1] | 0;
	return group.masks[row] || (group.masks[row] = newMask(model, group.inputs, values));
}

function newMask(model, inputs, values) {
	var mask = new Int32Array(model.every);
	inputs.forEach(function (input) {
		model.forks[input[0]].forEach(function (each) {
			var other = 3 - branchOf(each.fork, values[input[0]]);
			for (var bit = each.edges[other]; bit < each.edges[other + 1]; bit++) mask[bit >> 5] &= ~(1 << bit);
		});
	});
	return mask;
}

var leadingZeros = Math.clz32 || function (bits) { return bits ? 32 - (bits >>> 0).toString(2).length : 32; };

// With every input answered, each tree has one leaf within reach. Seven masks in a pass are quicker than one.
function treesTotal(model, values) {
	var reached = model.reached, before = model.every, leaves = model.leaves, total = 0;
	for (var group = 0; group < model.groups.length; group += 7, before = reached) {
		var a = maskOf(model, group, values), b = maskOf(model, group + 1, values);
		var c = maskOf(model, group + 2, values), d = maskOf(model, group + 3, values);
		var e = maskOf(model, group + 4, values), f = maskOf(model, group + 5, values), g = maskOf(model, group + 6, values);
		for (var isLast = group + 7 >= model.groups.length, at = 0; at < a.length; at++) {
			var bits = before[at] & a[at] & b[at] & c[at] & d[at] & e[at] & f[at] & g[at];
			if (!isLast) reached[at] = bits;
			else for (; bits; bits &= bits - 1) total += leaves[32 * at + 31 - leadingZeros(bits & -bits)];
		}
	}
	return total;
}
