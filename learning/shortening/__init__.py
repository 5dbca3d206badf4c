"""Short interviews that stop once the result is settled.

`shorten` reads the full `form` and a `sample` of answers to it. The `learner` then has `search` choose the stops and
`writing` turn them into a rule file, which `measuring` tries on the held-out rows.
"""
