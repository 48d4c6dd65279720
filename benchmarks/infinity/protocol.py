"""What was fixed before any episode ran: the tasks, the cap on calls, and the aims.

Each agent plays each task once, and the benchmark's checker alone says whether it passed. Every call counts, with our
`verify` and browser-use's judge. Neither agent sends images. A ratio is our total over theirs, on all the tasks that
both have played, passed or not. The agent was not developed on these apps.
"""

SEED = 20270101
TASKS = 16
APPS = ("handshake-career-exploration", "figma-slides", "figma-text-and-typography")
DIFFICULTY = "hard"
MOST_CALLS = 40  # of an episode
PREFIX_PRICE = 0.1  # of input that repeats the start of an earlier request of the same episode
# The highest ratios that meet the aim. We also have to pass as many tasks.
AIMS = {"calls": 0.9, "priced": 0.8, "output": 1.0}
