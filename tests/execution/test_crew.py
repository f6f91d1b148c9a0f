"""The real scheduler on a made-up cluster and clock. tests/pipeline/test_cluster.py has Ray's."""

import asyncio
from collections import Counter

import pytest
from simulated_cluster import SimulatedSite, simulate

from distbli.core.errors import ClusterError, WorkersLost
from distbli.execution.capacity import GB, Capacity, Node
from distbli.execution.crew import Crew, StartFailed
from distbli.execution.pool import in_flight
from distbli.execution.running import beside
from distbli.execution.settings import RaySettings

SMALL = GB // 2


class Run:
    def __init__(self, site, crew):
        self.site, self.crew, self.order = site, crew, []
        self.running, self.most = Counter(), Counter()

    async def unit(self, seconds, need=SMALL, stage="test", last=False):
        actor = await self.crew.acquire(stage, need, last)
        assert actor.memory >= min(need, self.site.nodes[actor.node].memory)
        self.order.append(stage)
        self.running[stage] += 1
        self.most |= self.running
        await asyncio.sleep(seconds)
        self.running[stage] -= 1
        self.crew.release(actor, seconds)

    def units(self, count, *unit, **options):
        return asyncio.gather(*(self.unit(*unit, **options) for _ in range(count)))

    @property
    def demand(self):
        return self.site.held + len(self.site.pending)


def play(scene, *nodes, is_embedded=False, can_grow=False, site=SimulatedSite, **settings):
    """The seconds that the scene takes. Nodes are (cores, GB)."""
    sizes = {str(at): Node(cores, int(gb * GB)) for at, (cores, gb) in enumerate(nodes)}
    site = site(sizes, can_grow=can_grow)

    async def main():
        crew = Crew(site, await site.survey(), RaySettings(**settings), is_embedded)
        async with asyncio.timeout(10_000):
            await beside(scene(Run(site, crew)), crew.maintain())
        return asyncio.get_running_loop().time()

    seconds = simulate(main())
    assert (site.held, site.pending) == (0, [])
    return seconds


def test_workers_for_expected_units_start_early_and_go_when_none_are_expected():
    async def scene(run):
        run.crew.expect(100)
        await run.unit(20)
        assert run.site.held == run.demand == 8
        run.crew.expect(0)
        await asyncio.sleep(10)
        assert run.demand == 0

    play(scene, (8, 32))


def test_a_chain_of_units_holds_one_core_and_a_short_burst_a_few():
    async def scene(run):
        for _ in range(5):
            await run.unit(4)
            assert run.demand == 1
        await run.units(8, 1, stage="burst")
        assert 1 < run.demand < 6
        for _ in range(3):
            await run.unit(4)
        assert run.demand == 1

    play(scene, (8, 32))


def test_a_backlog_of_short_units_that_lasts_gets_more_workers():
    async def chain(run):
        for _ in range(300):
            await run.unit(0.1)

    assert play(lambda run: asyncio.gather(*(chain(run) for _ in range(4))), (4, 16)) < 60


def test_demand_rises_to_the_limit_returns_after_a_loss_and_falls_in_the_tail():
    async def scene(run):
        lost = await run.crew.acquire("test", SMALL)
        backlog = run.units(100, 10)
        await asyncio.sleep(20)
        assert (run.site.held, run.demand) == (4, 12)
        del run.site.nodes[lost.node]
        run.crew.lose(lost, "node")
        await asyncio.sleep(1)
        assert (run.site.held, run.demand) == (3, 12)
        tail = asyncio.ensure_future(run.unit(60, last=True))
        await backlog
        await asyncio.sleep(10)
        assert run.demand == 1
        await tail

    play(scene, *[(1, 4)] * 4, num_cpus=12)


def test_a_cluster_at_zero_is_asked_for_the_backlog_and_the_wait_is_explained(caplog):
    async def scene(run):
        backlog = run.units(run.crew.workers, 30)
        await asyncio.sleep(300)
        assert run.demand == run.crew.workers > 16
        run.site.nodes["new"] = Node(16, 64 * GB)
        await backlog

    play(scene, can_grow=True)
    assert "offers a core: waiting up to 900 s for the autoscaler" in caplog.text


@pytest.mark.parametrize("at_first", [[], [(1, 4)]])
def test_a_wait_for_a_node_that_never_comes_is_an_error(caplog, at_first):
    async def scene(run):
        if at_first:
            actor = await run.crew.acquire("test", SMALL)
            run.site.nodes.clear()
            run.crew.lose(actor, "node")
        await run.unit(1)

    with pytest.raises(ClusterError, match=r"offers a core after 40 s.*ray\.wait_seconds"):
        play(scene, *at_first, wait_seconds=40)
    assert "waiting up to 40 s for one to join" in caplog.text


def test_a_wait_for_other_jobs_is_explained_and_lasts_as_long_as_they_do(caplog):
    class Taken(SimulatedSite):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.other = self.create(GB)

    async def scene(run):
        asyncio.get_running_loop().call_later(5000, run.site.kill, run.site.other)
        await run.unit(1)

    assert play(scene, (1, 4), site=Taken) > 5000
    assert caplog.text.count("other work holds the cluster") == 1


@pytest.mark.parametrize("error", [StartFailed, ClusterError])
def test_workers_that_cannot_start_end_the_run(error):
    class Broken(SimulatedSite):
        async def ready(self, actor):
            raise error("no module named distbli")

    with pytest.raises(ClusterError, match="no module named distbli"):
        play(lambda run: run.units(50, 1), (8, 32), site=Broken)


@pytest.mark.parametrize("is_embedded", [False, True])
@pytest.mark.parametrize("limit", [None, 8])
def test_a_small_node_runs_fewer_large_units_at_once(is_embedded, limit):
    async def scene(run):
        await run.units(40, 10, stage="small")
        await run.units(12, 10, 2.5 * GB, "large")
        await run.units(80, 10, stage="small again")
        assert run.most == {"small": 8, "large": 3, "small again": 8}

    play(scene, (8, 8), is_embedded=is_embedded, num_cpus=limit)


@pytest.mark.parametrize("is_embedded", [False, True])
def test_jobs_of_small_and_large_units_all_end_without_much_waste(is_embedded, rng):
    async def job(run, need):
        for seconds, size in ((1, SMALL), (10, need), (1, SMALL), (5, need)):
            await run.unit(seconds, size)

    async def scene(run):
        jobs = (job(run, need) for need in rng.choice([SMALL, 1.9 * GB, 3.9 * GB], 60))
        async for _ in in_flight(jobs, lambda _: 12):
            pass

    # Two at a time, as for the largest, would take 510 s.
    assert play(scene, (4, 8), is_embedded=is_embedded, num_cpus=4) < 510


def test_a_unit_that_fits_nowhere_fails_alone_with_the_figure_and_the_setting():
    async def scene(run):
        with pytest.raises(WorkersLost, match=r"needs about 9\.0 GB .* 4\.0 GB: .*ray\.memory_gb"):
            await run.unit(1, 9 * GB)
        await run.unit(1, 4.5 * GB)  # an estimate errs upwards

    assert play(scene, (2, 2), (2, 4)) < 20
    play(lambda run: run.unit(1, 9 * GB // 10), (2, 4), memory_gb=1)
    with pytest.raises(WorkersLost, match=r"asks for 5\.0 GB.* lower ray\.memory_gb"):
        play(lambda run: run.unit(1), (2, 4), memory_gb=5)


@pytest.mark.parametrize(
    ("causes", "after"),
    [(["memory"], 6), (["killed"], 8), (["killed", "killed"], 5), (["node", "node"], 8)],
)
def test_a_kill_for_memory_leaves_fewer_at_a_time(causes, after):
    async def scene(run):
        actors = await asyncio.gather(*(run.crew.acquire("test", SMALL) for _ in range(8)))
        for cause in causes:
            run.crew.lose(actors.pop(), cause)
        for actor in actors:
            run.crew.release(actor)
        await run.units(100, 10)
        assert run.most["test"] == after

    play(scene, (8, 64))


def test_the_oldest_job_goes_first_and_dictionaries_last():
    async def job(run, name):
        for _ in range(2):
            await run.units(2, 1, stage=name)
        await run.unit(1, stage="dictionary", last=True)

    async def scene(run):
        async for _ in in_flight((job(run, name) for name in "abc"), lambda _: 3):
            pass
        last = {name: at for at, name in enumerate(run.order)}
        assert last["a"] < run.order.index("c") < last["c"]
        assert run.order.index("dictionary") > last["b"]

    play(scene, (1, 4), num_cpus=1)


def test_only_a_ray_of_ones_own_lends_idle_cores_to_a_search():
    async def threads(run, expected):
        await run.crew.acquire("test", SMALL)
        assert run.crew.threads() == expected

    play(lambda run: threads(run, 8), (8, 32), is_embedded=True)
    play(lambda run: threads(run, 1), (8, 32))


def test_rounding_a_need_up_never_costs_a_place(rng):
    for need, memory in map(sorted, rng.integers(GB, 99 * GB, (500, 2)).tolist()):
        size = Capacity({"one": Node(64, memory)}).size_for(need)
        assert need <= size <= 1.25 * need + 1
        assert memory // size == memory // need
