"""Records the empty job and TeraSort on a network whose shared link is, or is not, too narrow for four nodes.

    python experiments/lab_bottleneck.py [narrow-link|wide-link]

The speeds are low so that the copy outweighs the CPU work, for which four nodes have only two cores.
"""

import sys

from lab_recording import RUNS, fresh_lab, record

NODE_RATE = "3Mbit"
LINK_RATES = {"narrow-link": "7Mbit", "wide-link": "15Mbit"}
BYTES_PER_NODE = 16_000_000
REDUCERS_PER_NODE = 2

if __name__ == "__main__":
    for link, link_rate in LINK_RATES.items():
        for nodes in (2, 4) if link in sys.argv[1:] or not sys.argv[1:] else ():
            repeats = 3 if (link, nodes) == ("narrow-link", 4) else 1
            runs = [("empty", 1), *(("terasort", repeat + 1) for repeat in range(repeats))]
            jobs = {RUNS / "bottleneck" / link / f"{job}-nodes-{nodes}-run-{run}": job for job, run in runs}
            if all(folder.exists() for folder in jobs):
                continue
            with fresh_lab(nodes, node_rate=NODE_RATE, link_rate=link_rate):
                for folder, job in jobs.items():
                    record(
                        folder,
                        job,
                        data=nodes * BYTES_PER_NODE,
                        split_size=BYTES_PER_NODE,
                        reducers=nodes * REDUCERS_PER_NODE,
                        slowstart=1.0,
                    )
