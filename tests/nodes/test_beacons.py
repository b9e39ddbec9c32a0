"""The generated firmware, compiled for this machine, against the service. No radio is involved."""

import hmac
import json
import random
import re
import time
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nodes.air import (
    IDS,
    ODD,
    TICK,
    Air,
    Bench,
    Board,
    Counted,
    ReleasedBoard,
    level,
    plain_beacon,
    truth,
)
from nodes.provisioned import BROKER, as_board, config_of, loaded, settings_from
from programs import run

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import until
from radioshadow.service.http.access import Access
from radioshadow.service.ingest.beacons import Keys
from radioshadow.service.ingest.rounds import Rounds
from radioshadow.service.ingest.sources import open_source
from radioshadow.service.server import Service
from radioshadow.service.setup import provisioning

HERE = Path(__file__).parent
PLACES = range(len(IDS))
WHOLE = {IDS[rx]: truth(rx) for rx in PLACES}
VICTIM, STOLEN = 1, 2


def without(tx):
    return {IDS[rx]: truth(rx, [tx]) for rx in PLACES}


@pytest.fixture(scope="module")
def mesh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesh")
    provisioning.provision([ODD], BROKER, "esp32dev", folder)
    return folder


@pytest.fixture(scope="module")
def library(mesh):
    if not Path("/usr/include/mbedtls/md.h").exists():
        pytest.skip("needs the headers of mbed TLS")
    name = provisioning.Board(ODD, "1").name
    run("esphome", "compile", "--only-generate", f"{name}.yaml", cwd=mesh)
    build = mesh / ".esphome" / "build" / name / "src"
    hmac_source = build / "esphome/components/hmac_sha256/hmac_sha256.cpp"
    text = "".join(
        it.read_text() for it in [build / "radioshadow.h", *hmac_source.parent.iterdir()]
    )
    for header in re.findall(r'#include ["<](esp(?!.*sha256).*)[">]', text):
        (build / header).write_text('#include "stand_ins.h"')
    configs, secrets = [config_of(mesh, ODD, node) for node in IDS], loaded(mesh / "secrets.yaml")
    boots = [
        config["esphome"]["on_boot"][0]["then"][0]["lambda"].replace(
            "${radioshadow_key}", secrets[config["substitutions"]["radioshadow_key"]]
        )
        for config in configs
    ]
    (build / "lambdas.h").write_text(f"""
        void on_boot(int config) {{
          {"".join(f"if (config == {place}) {it}" for place, it in enumerate(boots))} }}
        void on_interval() {{ {configs[0]["interval"][0]["then"][0]["lambda"]} }}
        void on_unknown_peer(const esphome::espnow::ESPNowRecvInfo &info, const uint8_t *data,
          uint8_t size) {{ {configs[0]["espnow"]["on_unknown_peer"][0]["lambda"]} }}
    """)
    run(
        *("g++", "-std=gnu++20", "-Wall", "-Wextra", "-Werror", "-DUSE_ESP32"),
        *("-shared", "-fPIC", "-fno-gnu-unique", "-D_GLIBCXX_ASSERTIONS"),
        *(f"-I{folder}" for folder in (build, HERE)),
        *(HERE / "board.cpp", hmac_source, "-lmbedcrypto", "-o", build / "board.so"),
    )
    return build / "board.so"


@pytest.fixture(scope="module")
def secrets(mesh):
    return json.loads(provisioning.keys_file(ODD, mesh).read_text())


@pytest.fixture
def bench(library, secrets):
    bench = Bench(library, Keys(secrets))
    assert bench.settled() == [WHOLE] * 6
    return bench


def test_a_board_holds_its_own_key_and_no_other(mesh, library, secrets):
    (program,) = mesh.glob(".esphome/build/*/src/main.cpp")
    assert [node for node, key in secrets.items() if key in program.read_text()] == ["1"]


def test_slow_wifi_costs_nothing_until_an_answer_is_too_late(bench):
    bench.delays = {0: (100, 80), 3: (10, 150), 5: (100, 10)}
    assert all(it == WHOLE for it in bench.settled()) and not bench.receiver.dropped
    bench.delays = {3: (10, 220)}
    assert all(set(it) == {*IDS} - {IDS[3]} for it in bench.settled())
    assert set(bench.receiver.dropped) == {"late"}


def test_forged_beacons_count_for_nobody_even_with_a_stolen_key(bench, secrets):
    def forge(packet):
        challenge = json.loads(bench.uploads[-1][1])["challenge"].encode()
        for key in "", "0" * 32, secrets[IDS[STOLEN]] + IDS[VICTIM]:
            bench.shout(
                packet[:2] + hmac.digest(key.encode(), b"beacon " + challenge, "sha256")[:8]
            )
        for forged in plain_beacon(VICTIM), packet[:-1], packet[:-1] + bytes([packet[-1] ^ 1]), b"":
            bench.shout(forged)

    bench.tamper[VICTIM] = forge
    assert all(it == without(VICTIM) for it in bench.settled())


def test_a_stolen_board_in_anothers_place_is_still_itself(bench):
    bench.tamper[VICTIM] = lambda packet: None
    bench.tamper[STOLEN] = lambda packet: bench.radiate(VICTIM, packet, missed_by=[STOLEN])
    assert not any(IDS[VICTIM] in heard for it in bench.settled() for heard in it.values())


def test_a_report_counts_only_from_its_node_unaltered_and_in_its_round(bench):
    old = next(payload for place, payload in bench.uploads[::-1] if place == VICTIM)
    del bench.boards[VICTIM]
    bench.run(1)
    stolen = next(payload for place, payload in bench.uploads[::-1] if place == STOLEN)
    for payload in old, old.replace(b":-4", b":-5"), stolen, b'{"5": -50}':
        bench.arrive(VICTIM, payload)
    assert bench.receiver.dropped == {"late": 1, "wrong_key": 2, "unsigned": 1}
    assert not bench.receiver.plain and all(IDS[VICTIM] not in it for it in bench.run(1))


@pytest.mark.parametrize("delay", [500, 2000, 5000])
def test_old_beacons_do_not_count_after_everything_has_restarted(bench, delay):
    recorded = [packet for place, packet in bench.log if place == VICTIM]
    bench.boards = [Board(bench, place) for place in PLACES]
    bench.restart_service()

    def withhold(packet):
        bench.shout(recorded.pop() if recorded else b"")
        bench.after(delay, bench.shout, packet)

    bench.tamper[VICTIM] = withhold
    assert all(it == without(VICTIM) for it in bench.settled(5))


@pytest.mark.parametrize(
    "replay_missed_by", [(), (VICTIM,), (0, 3, 4)], ids=["all", "not its sender", "few"]
)
def test_a_beacon_replayed_at_once_does_not_count_where_the_real_one_was_lost(
    bench, replay_missed_by
):
    def replay(packet):
        bench.radiate(VICTIM, packet, missed_by=[5])
        bench.after(TICK, bench.shout, packet, replay_missed_by)

    bench.tamper[VICTIM] = replay
    assert all(it == without(VICTIM) for it in bench.settled())


def test_a_beacon_addressed_to_one_receiver_does_not_count(bench):
    def whisper(packet):
        for board in bench.boards[STOLEN + 1 :]:
            board.hear(packet, -30 - board.place, to=bytes([board.place] * 6))

    bench.tamper[STOLEN] = whisper
    assert all(it == without(STOLEN) for it in bench.settled())


@given(
    copies=st.lists(st.tuples(st.integers(0, 1200), st.integers(-50, 10)), min_size=1, max_size=4),
    delays=st.lists(st.tuples(*[st.integers(0, 400)] * 2), min_size=6, max_size=6),
)
def test_whatever_a_stolen_node_sends_and_when_all_that_counts_is_of_one_power(
    library, secrets, copies, delays
):
    bench = Bench(library, Keys(secrets))
    bench.delays = {place: (down, up // 8) for place, (down, up) in enumerate(delays)}
    bench.delays[STOLEN] = 0, 0
    bench.tamper[STOLEN] = lambda packet: [
        bench.after(delay, bench.radiate, STOLEN, packet, gain) for delay, gain in copies
    ]
    for reports in bench.run(4):
        assert len(gains(reports)) <= 1


def gains(reports):
    return {
        heard[IDS[STOLEN]] - level(IDS.index(rx), STOLEN)
        for rx, heard in reports.items()
        if IDS[STOLEN] in heard
    }


@pytest.mark.parametrize("lag", [0, 150, 400])
def test_a_strong_copy_after_a_near_receiver_has_answered_is_too_late_for_a_far_one(bench, lag):
    def twice(packet):
        bench.radiate(STOLEN, packet, -45)
        bench.after(460, bench.radiate, STOLEN, packet)

    bench.delays, bench.tamper[STOLEN] = {5: (lag, 0)}, twice
    assert all(gains(it) == {-45} for it in bench.settled())


def test_junk_cannot_make_a_receiver_overlook_a_copy(bench):
    """The strong copy finds no room at one receiver; by the weak one, older junk has made some."""

    def crowd_out(packet):
        for _ in range(600):
            bench.boards[0].hear(packet[:2] + random.randbytes(8), -89)
        bench.radiate(STOLEN, packet)
        bench.after(100, bench.radiate, STOLEN, packet, -45)

    bench.tamper[STOLEN] = crowd_out
    assert all(gains(it) == {0} for it in bench.run(6))
    bench.tamper.clear()
    assert bench.settled()[-1] == WHOLE


def test_liars_cannot_void_an_honest_beacon_by_saying_that_they_heard_it_twice(bench):
    def lie(packet):
        bench.radiate(VICTIM, packet)
        for place in 2, 3:
            bench.boards[place].hear(packet, -50)

    bench.tamper[VICTIM] = lie
    assert all(it[IDS[rx]] == truth(rx) for it in bench.settled() for rx in (0, 4, 5))


def test_a_lost_packet_costs_its_own_reading_and_no_more(bench):
    chance, heard = random.Random(1), []

    def lossy(tx, packet):
        missed = [rx for rx in PLACES if chance.random() < 0.3]
        heard.extend({*PLACES} - {tx, *missed})
        bench.radiate(tx, packet, missed_by=missed)

    bench.tamper = {tx: lambda packet: None for tx in PLACES}
    bench.run(2)
    bench.tamper = {tx: lambda packet, tx=tx: lossy(tx, packet) for tx in PLACES}
    rounds = bench.run(20)
    bench.tamper = {tx: lambda packet: None for tx in PLACES}
    reports = [item for it in rounds + bench.run(2) for item in it.items()]
    assert all(readings.items() <= WHOLE[rx].items() for rx, readings in reports)
    assert sum(len(readings) for _, readings in reports) == len(heard) > 700


@pytest.mark.parametrize("uptime", [0, 2**32 - 2000], ids=["reboot", "clock wraps"])
def test_a_board_that_restarts_is_back_within_three_rounds(bench, uptime):
    bench.boards[VICTIM] = Board(bench, VICTIM, uptime=uptime)
    bench.run(1.5)
    assert bench.run(3) == [WHOLE] * 6


def test_a_board_whose_radio_refuses_to_send_restarts(bench):
    board = bench.boards[VICTIM]
    board.radio_works = False
    bench.run(25)
    assert not board.reboots
    bench.run(6)
    assert board.reboots and not any(it.reboots for it in bench.boards if it is not board)


def test_unchallenged_boards_report_plainly_and_go_back_to_rounds(bench):
    bench.service = None
    bench.run(7)
    assert {IDS[place]: json.loads(it) for place, it in bench.uploads[-6:]} == WHOLE
    bench.restart_service()
    assert all(it == WHOLE for it in bench.settled()) and not bench.receiver.plain
    assert {len(packet) for _, packet in bench.log[-30:]} == {10}


def test_a_mesh_stays_whole_while_its_boards_are_flashed_one_by_one(library, secrets):
    bench = Bench(library, Keys(secrets))
    bench.boards = [ReleasedBoard(bench, place) for place in PLACES]
    for place in PLACES:
        bench.boards[place] = Board(bench, place)
        bench.run(3)
        bench.receiver.plain.clear()
        assert bench.run(1)[-1] | dict(bench.receiver.plain) == WHOLE
        assert {rx for rx, _ in bench.receiver.plain} == {*IDS[place + 1 :]}


def test_a_stolen_board_cannot_go_back_to_plain_beacons_even_after_a_restart(bench):
    bench.boards[STOLEN] = ReleasedBoard(bench, STOLEN)
    bench.restart_service()
    assert not any(gains(it) for it in bench.settled()) and not bench.receiver.plain


def test_two_boards_with_one_config_are_told_from_a_replacement(bench):
    first, second = bench.boards[VICTIM], Board(bench, VICTIM, number=99)
    bench.boards[VICTIM] = second
    assert IDS[VICTIM] not in bench.settled()[-1][IDS[VICTIM]]
    bench.boards[VICTIM] = first
    assert IDS[VICTIM] in bench.settled()[-1][IDS[VICTIM]]


def test_only_a_fresh_challenge_made_with_all_the_keys_is_followed(secrets):
    keys, sent = Keys(secrets), []
    made_up = Keys({"1": secrets["1"]}).challenge(0.5, False, time.time())
    for challenge, followed in (
        (keys.challenge(0.5, False, time.time() + 60), True),
        (keys.challenge(0.5, False, time.time() - 60), False),
        (made_up, False),
    ):
        sent.clear()
        rounds = Rounds(keys, Counted(), sent.append, None)
        rounds.tick(0)
        rounds.follow(challenge.text.encode(), 1)
        rounds.tick(1.5)
        assert bool(sent) != followed
        rounds.tick(3)
        assert sent


@pytest.mark.parametrize("text", ["secret", "{}", '{"1": "short"}', '["a"]'])
def test_a_wrong_keys_file_is_refused(monkeypatch, text):
    monkeypatch.setenv("RADIOSHADOW_BEACON_KEYS", text)
    with pytest.raises(InputError, match="BEACON_KEYS"):
        open_source(f"mqtt://{BROKER.parts.netloc}")


def test_boards_reach_two_listeners_through_the_generated_broker(
    mesh, library, tmp_path, mosquitto, enter, monkeypatch, caplog
):
    broker, peers, challenges = mosquitto(settings_from(mesh)), [], SimpleQueue()

    def publish(board, topic, payload):
        topic = topic or f"radioshadow/{ODD.name}/rss/{IDS[board.place]}"
        peers[board.place].client.publish(topic, payload)

    air = Air(library, publish)
    for board in air.boards:
        topic = board.firmware.subscription().decode()
        peers.append(enter(as_board(broker, mesh, ODD, IDS[board.place], topic)))
        peers[-1].client.on_message = lambda _, __, it, place=board.place: challenges.put(
            (place, it.payload.decode())
        )
    air.boards[5] = ReleasedBoard(air, 5)
    monkeypatch.setenv("RADIOSHADOW_MQTT_USERNAME", provisioning.service_user(ODD))
    for name, file in (
        ("MQTT_PASSWORD", provisioning.password_file),
        ("BEACON_KEYS", provisioning.keys_file),
    ):
        monkeypatch.setenv(f"RADIOSHADOW_{name}_FILE", str(file(ODD, mesh)))
    monitors = [
        enter(
            Service(open_source(broker.url), tmp_path / it, site=ODD, access=Access(port=0))
        ).monitor
        for it in ("one", "two")
    ]
    expected = [[np.nan if rx == tx else level(rx, tx) for tx in PLACES] for rx in PLACES]
    began = time.monotonic()

    def whole(monitor):
        frame, told = monitor.latest.frame, [it.authenticated for it in monitor.heard()]
        return (
            frame
            and np.array_equal(frame.rss[0], expected, equal_nan=True)
            and (told.count(True), monitor.receiver.unauthenticated) == (5, {IDS[5]})
        )

    def live():
        while air.now < 1000 * (time.monotonic() - began):
            air.step()
        while not challenges.empty():
            place, text = challenges.get()
            air.boards[place].challenge(text)
        return all(map(whole, monitors))

    until(live)
    assert f"any transmitter in range can imitate them: nodes {IDS[5]}." in caplog.text
    assert "does not let" not in caplog.text and monitors[0].store.get("proven_keys")
