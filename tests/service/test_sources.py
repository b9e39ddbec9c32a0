"""Serial through a pseudo-terminal, UDP on loopback, standard input, replay, and `record`."""

import os
import socket
import struct
import threading
import tty
from contextlib import closing, contextmanager
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from service.parts import SITE, Scene, new_room, radioshadow

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK, Mesh, until
from radioshadow.io import datasets
from radioshadow.io.formats.native import write_recording
from radioshadow.io.recordings import read_recording
from radioshadow.io.site_file import write_site
from radioshadow.pipeline import locate
from radioshadow.service.ingest import source, wisp
from radioshadow.service.ingest.multispin import Decoder
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.recorder import listen
from radioshadow.service.ingest.sources import open_source
from radioshadow.simulation import layouts, walks

FOUR, HOPS = layouts.ring(4), (15, 20, 26)


@contextmanager
def running(address, site):
    receiver, stop = Receiver(site.name), threading.Event()
    receiver.arrange(site)
    thread = threading.Thread(
        target=source.keep_running, args=(open_source(address), receiver, stop)
    )
    thread.start()
    try:
        yield receiver
    finally:
        stop.set()
        thread.join()


def first_frame(receiver, wanted, meanwhile=lambda: None):
    def attempt():
        meanwhile()
        return (taken := receiver.next_frame()) and wanted(taken[0].rss) and taken

    return until(attempt)


def level(channel, rx, tx):
    return -(channel + 16 * rx + 4 * tx)


def spin_cycle():
    """One round of the hop sequence from nodes 1 to 4."""
    packets = []
    for previous, channel in zip(np.roll(HOPS, 1), HOPS, strict=True):
        for rx in range(1, 5):
            heard = [level(channel if tx < rx else previous, rx, tx) for tx in range(1, 5)]
            heard[rx - 1] = 127
            # The counter spells the end marker, as counters and readings now and then do.
            packets.append(struct.pack("<HB4bBx", 0xBEEF, rx, *heard, channel) + b"\xef\xbe")
    return b"".join(packets)


def spin_is_right(report):
    rx, heard, channel = report
    return all(dbm == level(int(channel), int(rx), int(tx)) for tx, dbm in heard.items())


@given(st.binary(max_size=40), st.integers(1, 30))
def test_serial_frames_are_found_again_after_junk_however_they_are_cut(junk, size):
    decoder, stream = Decoder(["1", "2", "3", "4"]), spin_cycle() * 3 + junk + spin_cycle() * 3
    pieces = (stream[start : start + size] for start in range(0, len(stream), size))
    last = [report for piece in pieces for report in decoder.feed(piece)][-12:]
    assert all(spin_is_right(report) and len(report[1]) == 3 for report in last)
    assert len({(rx, channel) for rx, _, channel in last}) == 12


def test_a_serial_listener_survives_corruption_and_being_unplugged(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(source, "RETRY_SECONDS", 0.05)
    port = tmp_path / "ttyACM0"
    expected = np.array(
        [[[level(c, r, t) for t in (1, 2, 3, 4)] for r in (1, 2, 3, 4)] for c in HOPS]
    )
    expected = np.where(np.eye(4), np.nan, expected)
    with running(f"serial://{port}", FOUR) as receiver:
        for _ in range(2):
            listener, device = os.openpty()
            tty.setraw(device)
            port.symlink_to(os.ttyname(device))
            until(lambda: receiver.connected)
            os.write(listener, np.random.default_rng(0).bytes(3000))
            _, layout = first_frame(
                receiver,
                lambda rss: np.array_equal(rss, expected, equal_nan=True),
                lambda listener=listener: os.write(listener, spin_cycle()),
            )
            assert layout.channels == ("15", "20", "26")
            port.unlink()
            os.close(listener)
            os.close(device)
            until(lambda: not receiver.connected)
    assert receiver.dropped["malformed"] > 500 and len(caplog.records) < 12


def mac(number):
    return bytes([0xA4, 0xCF, 0x12, 0x0B, 0x33, 0xE0 + number])


def wisp_report(rx, header_length=24):
    links = [(mac(tx), 1, -40 - 4 * rx - tx) for tx in range(4) if tx != rx]
    links += [(mac(9), 0, -30), (mac(8), 1, -128)]
    header = struct.pack("<4sBBHI6sBBI", b"WISP", 1, 2, header_length, 7, mac(rx), len(links), 0, 9)
    body = b"".join(struct.pack("<6sBbHHBB", *link, 100, 0, 2, 0) for link in links)
    return header.ljust(header_length, b"\0") + body + b"trailing"


@given(st.integers(0, 110), st.binary(max_size=8))
def test_a_damaged_wisp_packet_is_refused_or_read_but_raises_nothing(position, junk):
    whole = wisp_report(1, header_length=28)
    assert len(wisp.parse(whole)[1]) == 3
    assert wisp.parse(whole[: min(position, 97)]) is None
    parsed = wisp.parse(whole[:position] + junk + whole[position + len(junk) :])
    assert parsed is None or len(parsed[1]) <= 5


@pytest.mark.parametrize("macs_known", [True, False])
def test_wisp_nodes_count_only_from_their_own_addresses(enter, macs_known):
    boards = [enter(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(4)]
    nodes = FOUR.model_dump()["nodes"]
    for number, (board, node) in enumerate(zip(boards, nodes, strict=True)):
        board.bind((f"127.0.0.{number + 1}", 0))
        board.settimeout(30)
        node["address"] = "{}:{}".format(*board.getsockname())
        node["mac"] = mac(number).hex("-").upper() if macs_known else None
    receiver = enter(running("wisp://", FOUR.model_copy(update={"nodes": nodes})))
    requests, servers = zip(*(board.recvfrom(64) for board in boards), strict=True)
    assert set(requests) == {bytes.fromhex("575355420102")}

    def answer():
        for number, board in enumerate(boards):
            board.sendto(wisp_report(number), servers[number])

    frame, _ = first_frame(receiver, lambda rss: np.isfinite(rss).sum() == 12, answer)
    assert (frame.rss[0, 2, 1], frame.rss[0, 0, 3]) == (-49, -43)
    boards[1].sendto(wisp_report(2), servers[2])  # From another node's address.
    boards[1].sendto(wisp_report(2), servers[1])  # Boards that swapped addresses on a reboot.
    boards[1].sendto(b"WISP", servers[1])
    boards[1].sendto(bytes(9000), servers[1])
    until(lambda: receiver.dropped == {"wrong_sender": 2, "malformed": 1, "oversized": 1})


def test_a_real_xandem_log_on_standard_input_is_recorded_as_its_file_reads(captures, tmp_path):
    whole = datasets.xandem(captures)
    write_site(whole.site, tmp_path / "site.toml")
    lines = (captures / "xandem" / "empty_area.txt").read_text().splitlines(keepends=True)[:900]
    lines[400:400] = ["z_score,corrupt\n", "x" * 100_000 + "\n"]
    command = ["record", "--source", "-", "--site", "site.toml", "-o", "out.csv"]
    done = radioshadow(*command, input="".join(lines), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    live = read_recording(tmp_path / "out.csv", whole.site)
    assert live.channels == whole.recording.channels
    assert live.period == pytest.approx(whole.recording.period, rel=0.2)
    settled, from_file = live.rss[-8:-2], whole.recording.rss[5:20]
    assert np.isfinite(settled).mean() == pytest.approx(np.isfinite(from_file).mean(), abs=0.03)
    heard = np.isfinite(settled).all(axis=0) & np.isfinite(from_file).all(axis=0)
    assert np.abs(settled.mean(axis=0) - from_file.mean(axis=0))[heard].mean() < 0.5


def test_a_native_recording_on_standard_input_is_pointed_to_replay(tmp_path):
    write_site(SITE, tmp_path / "site.toml")
    command = ["record", "--source", "-", "--site", "site.toml", "-o", "out.csv"]
    done = radioshadow(*command, input="time,rx,tx,rss\n" + "0,1,2,-50\n" * 2000, cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.count("use replay://FILE") == 1


def test_a_replay_at_any_speed_gives_the_fixes_of_locate(serve, model, tmp_path):
    walk = walks.walk(new_room(), 10).recording
    write_recording(walk, SITE, tmp_path / "a walk.csv")
    monitor = serve(f"replay://{tmp_path}/a walk.csv?speed=inf").monitor
    until(lambda: monitor.receiver.ended and np.isnan(monitor.feed.latest.frame.rss).all())
    served = [step.fix for step in monitor.replay(0, np.inf) if np.isfinite(step.rss).any()]
    # On a slow start, silent frames come first, and the tracker takes a moment to forget them.
    for live, offline in list(zip(served, locate(model, walk), strict=True))[20:]:
        assert live.state == offline.state
        assert [it.x for it in live.people] == pytest.approx(
            [it.x for it in offline.people], abs=0.02
        )
    until(lambda: monitor.latest.fix.state == "unknown")


def test_a_repeated_replay_keeps_time_moving_forwards(tmp_path):
    write_recording(walks.empty(new_room(2), 5).recording, SITE, tmp_path / "short.csv")
    address = f"replay://{tmp_path}/short.csv?speed=inf&repeat=inf"
    with closing(listen(open_source(address), SITE)) as frames:
        times = [frame.time for frame, _ in islice(frames, 17)]
    assert np.diff(times) == pytest.approx(0.1, abs=0.002)


def test_record_saves_a_mesh_from_the_broker(broker, enter, tmp_path):
    scene = Scene()
    scene.room = new_room(channels=2)
    enter(Mesh(broker, SITE, scene, rate=10))
    write_site(SITE, tmp_path / "site.toml")
    command = ["record", "--source", broker.url, "--site", "site.toml", "-o", "out.csv.gz"]
    done = radioshadow(*command, "--seconds", 2, cwd=tmp_path)
    assert done.returncode == 0 and "dropped" not in done.stderr
    recording = read_recording(tmp_path / "out.csv.gz", SITE)
    assert recording.channels == ("0", "1") and f"Wrote {len(recording)} frames" in done.stdout
    assert np.nanmedian(np.abs(recording.rss[-5:] - next(scene))) <= 1
    assert (tmp_path / "out.csv.gz").stat().st_mode & 0o077 == 0
    assert "exists already" in radioshadow(*command, cwd=tmp_path).stderr


def test_record_says_so_when_it_heard_nothing(broker, tmp_path):
    write_site(SITE, tmp_path / "site.toml")
    command = ["record", "--source", broker.url, "--site", "site.toml", "-o", "out.csv"]
    assert "heard nothing" in radioshadow(*command, "--seconds", 0, cwd=tmp_path).stderr
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("", "starts with one of"),
        (f"{LOOPBACK}:1883", "starts with one of"),
        ("walk.csv", "a recording is replay://FILE"),
        ("mqtt://", "looks like"),
        (f"mqtt://me:hunter2@{LOOPBACK}:port", "port must be a number"),
        (f"mqtt://me:1/hunter2@{LOOPBACK}", "%2F"),
        (f"mqtt://me:1?hunter2@{LOOPBACK}", "%3F"),
        (f"mqtt://{LOOPBACK}?ca=ca.pem", "no option 'ca'"),
        (f"mqtts://{LOOPBACK}?ca=missing.pem", "missing.pem: unusable for TLS"),
        ("serial://", "name the port"),
        ("serial://port?baud=fast", "baud must be a number"),
        ("replay://missing.csv", "no such recording"),
        ("sim://?environment=moon", "no environment"),
    ],
)
def test_a_bad_address_is_explained_and_its_password_is_not_shown(address, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        open_source(address)
    assert "hunter2" not in str(refusal.value)
