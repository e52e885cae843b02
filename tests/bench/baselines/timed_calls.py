"""For each name on its input, the microseconds of that call in whichever statecast is on the path."""

import sys
import time

import statecast

CALLS = {
    "item read": lambda n: ("get_tasks_by_id", {"id": 1 + n % 10}),
    "list": lambda n: ("get_tasks", {"status": "todo"}),
    "update": lambda n: ("patch_tasks_by_id", {"id": 1 + n % 10, "body": {"points": n}}),
    "create": lambda n: ("post_comments", {"body": {"taskId": 1, "userId": 1, "body": f"New {n}"}}),
}
EPISODES, LENGTH = 4, 50  # Episodes as long as an agent's, so that the log never fills.

environment = statecast.load(sys.argv[1])
for line in sys.stdin:
    calls = [CALLS[line.strip()](n) for n in range(LENGTH)]
    start = time.process_time()
    for episode in (environment.episode() for _ in range(EPISODES)):
        for tool, arguments in calls:
            answer = episode.call(tool, arguments)
    seconds = time.process_time() - start
    assert answer.status < 300
    assert "uncertain" not in answer.state
    print(seconds / (EPISODES * LENGTH) * 1e6, flush=True)
