"""Nodes that run the Wisp firmware and answer over UDP."""

import logging
import selectors
import socket
import struct
import threading
from contextlib import ExitStack
from dataclasses import dataclass

from radioshadow.data.site import Node, Site
from radioshadow.errors import InputError
from radioshadow.service.ingest.receiver import IDLE, Receiver
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

PORT = 47010
SUBSCRIBE = b"WSUB\x01\x02"
SUBSCRIBE_SECONDS = 2.0
HEADER = struct.Struct("<4sBBH4x6sB5x")
LINK = struct.Struct("<6sBb6x")
NODE_LINK = 1
MISSING = -128
MAX_DATAGRAM = 4096


@dataclass
class _Peer:
    """Each node has a socket of its own, so that one that floods fills only its own buffer."""

    node: Node
    host: str
    port: int
    connection: socket.socket
    resolved: str | None = None


class WispSource:
    """Nothing is authenticated, so a packet counts as a node's only if it is from its address."""

    simulated = False

    def __init__(self, url: Url) -> None:
        url.options()
        self._port = url.port(PORT)

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        if not (receiver.site and any(node.address for node in receiver.site.nodes)):
            raise InputError("wisp: needs a site whose nodes each have an address")
        while not stop.is_set():
            self._listen(receiver.site, receiver, stop)

    def _listen(self, site: Site, receiver: Receiver, stop: threading.Event) -> None:
        macs: dict[str, str] = {}
        with ExitStack() as stack:
            selector, peers = stack.enter_context(selectors.DefaultSelector()), []
            for node in filter(lambda node: node.address and node.enabled, site.nodes):
                url = Url(f"wisp://{node.address}")
                connection = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                connection.setblocking(False)
                peers.append(
                    _Peer(node, url.parts.hostname or "", url.port(self._port), connection)
                )
                selector.register(connection, selectors.EVENT_READ, peers[-1])
            done = threading.Event()
            stack.callback(done.set)
            for peer in peers:  # A name that is slow to resolve must not hold up the others.
                threading.Thread(target=_subscribe, args=(peer, done), daemon=True).start()
            receiver.connected = True
            while not stop.is_set() and receiver.site is site:
                for key, _ in selector.select(IDLE):
                    _receive(key.data, site, macs, receiver)


def _subscribe(peer: _Peer, done: threading.Event) -> None:
    complained = False
    while not done.is_set():
        try:
            peer.resolved = socket.gethostbyname(peer.host)
            peer.connection.sendto(SUBSCRIBE, (peer.resolved, peer.port))
        except (OSError, UnicodeError) as error:
            if not (complained or done.is_set()):
                log.warning("cannot reach node %s: %s; retrying", peer.node.id, error)
            complained = True
        done.wait(SUBSCRIBE_SECONDS)


def _receive(peer: _Peer, site: Site, macs: dict[str, str], receiver: Receiver) -> None:
    """`macs` gathers, for nodes whose MAC the site does not give, the one that each states."""
    try:
        packet, (sender, _) = peer.connection.recvfrom(MAX_DATAGRAM + 1)
    except BlockingIOError:
        return None
    node = peer.node.id
    if sender != peer.resolved:
        return receiver.drop("wrong_sender", f"{sender} is not node {node}")
    if len(packet) > MAX_DATAGRAM:
        return receiver.drop("oversized", node)
    if (parsed := parse(packet)) is None:
        return receiver.drop("malformed", node)
    mac, heard = parsed
    owner = site.index_of(mac)
    if owner is None and not peer.node.mac and node not in macs.values():
        macs.setdefault(mac, node)
    # After a reboot, another board may have been given this node's address.
    if (macs.get(mac) if owner is None else site.nodes[owner].id) != node:
        return receiver.drop("wrong_sender", f"{mac} answers at the address of node {node}")
    return receiver.report(node, {macs.get(tx, tx): rss for tx, rss in heard.items()})


def parse(packet: bytes) -> tuple[str, dict[str, float]] | None:
    """The receiver's MAC and what it heard from other nodes, or None if it is no link report."""
    if len(packet) < HEADER.size:
        return None
    magic, version, kind, start, mac, count = HEADER.unpack_from(packet)
    end = start + count * LINK.size
    if (magic, version, kind) != (b"WISP", 1, 2) or start < HEADER.size or end > len(packet):
        return None
    links = LINK.iter_unpack(packet[start:end])
    heard = {mac.hex(":"): rss for mac, kind, rss in links if kind == NODE_LINK and rss != MISSING}
    return mac.hex(":"), heard
