"""The guard is checked against Ray's own code, with mocks. Nothing here starts Ray."""

import inspect
import io
import json
import os
import socket
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import MagicMock, Mock

import pytest

from distbli.core.errors import ClusterError, ConfigError
from distbli.execution import connection, embedded, guard, limits
from distbli.execution.connection import connected
from distbli.execution.settings import RaySettings


@pytest.fixture
def seen(monkeypatch):
    """What Ray's code would do at the moment that `ray.init` is called."""
    with guard.environment(guard.LOOPBACK_ONLY):
        import ray
        from ray._common.usage import usage_lib
        from ray._private import ray_constants, services

    for name in (*guard.LOOPBACK_ONLY, "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "RAY_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)  # as after a notebook's import
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda _: "asked the network")
    metadata = Mock(return_value="a cloud")
    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", metadata)
    monkeypatch.setattr(socket, "create_connection", Mock())
    seen = {}

    def init(**options):
        usage_lib.get_cluster_config_to_report(str(Path.home() / "ray_bootstrap_config.yaml"))
        seen.update(
            options,
            node_address=services.get_node_ip_address(),
            reports=usage_lib.usage_stats_enabled(),
            report_url=usage_lib._usage_stats_report_url(),
            asks_metadata=metadata.called,
            token=os.environ.get("RAY_AUTH_TOKEN"),
        )

    def start_keeper(command, env, **_):
        """The head's `ray.init` is called here, in the environment that the keeper would get."""
        options = json.loads(command[command.index("keep") + 1])
        if options["address"] == "local":
            with guard.environment(env):
                init(**options)
            seen["head"] = env
        else:
            seen["trial"] = env
        return MagicMock(stdout=io.BytesIO(b"127.0.0.1:6000\n"))

    def driver_init(**options):
        if "head" not in seen:
            return init(**options)
        seen["driver"] = options["address"], services.get_node_ip_address()
        return None

    monkeypatch.setattr(ray, "init", driver_init)
    monkeypatch.setattr(embedded, "subprocess", Mock(Popen=start_keeper))
    monkeypatch.setattr(ray, "shutdown", Mock())
    return seen


def test_an_embedded_ray_starts_behind_every_switch(seen, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = dict(os.environ)
    with connected(RaySettings()) as home:
        assert home == os.environ["HOME"] == str(tmp_path)
    assert seen["address"] == "local"
    assert guard.is_loopback(seen["node_address"])
    assert (seen["reports"], seen["report_url"], seen["asks_metadata"]) == (False, "", False)
    assert len(seen["token"]) == 64
    assert guard.LOOPBACK_ONLY.items() <= seen["head"].items()
    assert seen["driver"] == ("127.0.0.1:6000", "127.0.0.1")
    assert dict(os.environ) == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["127.0.0.1:6379", "localhost:6379", "[::1]:6379", "auto"])
def test_joining_a_cluster_on_loopback_is_guarded(seen, monkeypatch, address):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    with connected(RaySettings(address)):
        assert guard.is_loopback(seen["node_address"])
        assert (seen["reports"], seen["report_url"]) == (False, "")
        assert guard.LOOPBACK_ONLY.items() <= seen["trial"].items()


def test_only_a_real_cluster_goes_without_the_guard(seen, tmp_path, monkeypatch):
    """This also shows that the mocks would notice a missing switch."""
    monkeypatch.setenv("HOME", str(tmp_path))
    with connected(RaySettings("head.invalid:6379")):
        assert seen["node_address"] == "asked the network"
        assert seen["report_url"]
        assert seen["asks_metadata"]


def test_rays_head_still_looks_for_the_file_that_the_private_home_holds(seen):
    import ray

    source = Path(inspect.getfile(ray)).parent / "dashboard/modules/usage_stats/usage_stats_head.py"
    call = 'get_cluster_config_to_report(os.path.expanduser("~/ray_bootstrap_config.yaml"))'
    assert call in "".join(source.read_text().split())


@pytest.mark.parametrize("address", ["head", "ray://head:10001", "http://head:8265", "head:port"])
def test_an_address_of_another_form_is_explained(seen, address):
    with pytest.raises(ConfigError, match="host:port"), connected(RaySettings(address)):
        pass
    assert not seen


def test_a_head_that_does_not_answer_is_one_line(seen):
    socket.create_connection.side_effect = ConnectionRefusedError("Connection refused")
    message = "cannot join the Ray cluster at 127.0.0.1:6379: Connection refused"
    with pytest.raises(ClusterError, match=message), connected(RaySettings("127.0.0.1:6379")):
        pass
    assert not seen


def test_a_start_that_times_out_is_one_line(seen, monkeypatch):
    monkeypatch.setattr("ray.init", Mock(side_effect=Exception("The node timed out\nin startup")))
    message = "cannot start Ray: The node timed out in startup"
    with pytest.raises(ClusterError, match=message), connected(RaySettings()):
        pass


def test_a_node_that_was_too_slow_is_started_again(seen, monkeypatch):
    outcomes = Mock(side_effect=[ConnectionError("The current node timed out"), "127.0.0.1:6001"])
    monkeypatch.setattr(embedded, "starting", lambda *_: nullcontext(outcomes))
    with connected(RaySettings()):
        assert seen["address"] == "127.0.0.1:6001"


def test_a_join_that_hangs_has_a_deadline(seen, monkeypatch):
    released = threading.Event()
    keeper = MagicMock(**{"stdout.readline": released.wait, "wait": released.set})
    monkeypatch.setattr(embedded, "subprocess", Mock(**{"Popen.return_value": keeper}))
    monkeypatch.setattr(connection, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(connection, "_START_SECONDS", 0.02)
    with pytest.raises(ClusterError, match="not ready"), connected(RaySettings("127.0.0.1:6379")):
        pass
    assert released.is_set()
    assert not seen


def test_ray_address_is_honoured_unless_the_setting_says_local(seen, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:7000")
    for given, used in ((None, "127.0.0.1:7000"), ("local",) * 2, ("127.0.0.1:8000",) * 2):
        seen.clear()
        with connected(RaySettings(given)):
            assert seen["address"] == used
    monkeypatch.setenv("RAY_ADDRESS", "http://head:8265")
    with pytest.raises(ConfigError, match=r"RAY_ADDRESS: .*=local"), connected(RaySettings()):
        pass


def test_local_refuses_a_cluster_that_the_process_has_joined(seen, monkeypatch):
    monkeypatch.setattr("ray.is_initialized", lambda: True)
    monkeypatch.setattr("ray.nodes", lambda: [{"Alive": True, "NodeManagerHostname": "another"}])
    with pytest.raises(ConfigError, match="has joined a cluster"), connected(RaySettings("local")):
        pass


def test_an_embedded_ray_is_sized_by_the_limits_of_its_process(seen, monkeypatch):
    monkeypatch.setattr(limits, "allowed_cores", lambda: 3)
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**9)
    with connected(RaySettings()):
        assert seen["num_cpus"] == 3
        assert (
            0 < seen["object_store_memory"] < seen["_memory"] < 10**9 - seen["object_store_memory"]
        )


@pytest.mark.parametrize("address", ["local", "auto"])
def test_a_ray_without_todays_private_names_still_starts(seen, monkeypatch, tmp_path, address):
    import ray

    def init(**options):
        seen.update(joined=options["address"], switch=os.environ[guard.CLUSTER_SWITCH])

    (tmp_path / "ray").mkdir()
    (tmp_path / "ray" / "ray_current_cluster").write_text("127.0.0.1:7000")
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    monkeypatch.setattr(ray, "init", init)
    for name in [name for name in sys.modules if name.startswith(("ray._private", "ray._raylet"))]:
        monkeypatch.setitem(sys.modules, name, None)  # which makes importing it an error
    with connected(RaySettings(address)):
        assert seen["joined"] == {"local": "127.0.0.1:6000", "auto": "127.0.0.1:7000"}[address]
        assert seen["switch"] == "0"
    ray.shutdown.assert_called()
