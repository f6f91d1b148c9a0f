"""The driver's CPU time for each direction, on a cluster on loopback whose workers read and write.

    PYTHONPATH=jobs python jobs/benchmarks/bench_driver.py [--workers 2] KEY=VALUE ...

KEY=VALUE are the settings of `distbli run`, with a new `out`. All threads of the driver count,
Ray's among them. Its imports and joining Ray are given apart, as no direction adds to them. So is
what Ray's threads use while nothing happens, which a run on more cores has less of.
"""

import argparse
import time
from importlib import import_module

from loopback_cluster import loopback_cluster

from distbli.config.compose import compose_sweep
from distbli.execution import guard
from distbli.execution.connection import connected
from distbli.pipeline.listener import Listener
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run import carry_out
from distbli.pipeline.run_config import Config

_IDLE_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    import_module("distbli.pipeline.bulk")
    with (
        loopback_cluster(1, num_cpus=args.workers) as cluster,
        guard.environment(cluster.environment),
    ):
        settings = ["ray.files=workers", f"ray.address={cluster.address}", *args.overrides]
        configs = compose_sweep(Config, settings, None)
        with connected(configs[0].ray):
            time.sleep(_IDLE_SECONDS / 2)
            before = time.process_time()
            time.sleep(_IDLE_SECONDS)
            fixed, began = time.process_time(), time.perf_counter()
            idle = (fixed - before) / _IDLE_SECONDS
            plan = make_plan(configs)
            carry_out(plan, Listener())
            spent, wall = time.process_time() - fixed, time.perf_counter() - began
    print(f"imports and joining Ray: {fixed:.1f} CPU s")
    print(f"{plan.pending:,} directions in {wall:.0f} s, from the plan to the lexicon: ", end="")
    print(f"{spent:.1f} CPU s, {1000 * spent / plan.pending:.1f} ms a direction")
    rest = 1000 * (spent - idle * wall) / plan.pending
    print(f"an idle driver uses {idle:.1%} of a core; without that, {rest:.1f} ms a direction")


if __name__ == "__main__":
    main()
