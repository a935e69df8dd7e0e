"""`COMMAND...`: runs it without its output, and prints what the whole process used."""

import json
import os
import sys
import time

started = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
cost = {
    "wallMs": 1000 * (time.perf_counter() - started),
    "cpuMs": 1000 * (usage.ru_utime + usage.ru_stime),
    "peakRssBytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
}
print(json.dumps(cost))
sys.exit(os.waitstatus_to_exitcode(status))
