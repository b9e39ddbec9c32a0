import threading
from contextlib import closing

import pytest

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK, until
from radioshadow.service.alerts import notifier
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.store import Store


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """Gives the store, as a new process would find it."""
    monkeypatch.setattr(notifier, "FIRST_RETRY", 0.01)
    monkeypatch.setattr(notifier, "LAST_RETRY", 0.01)
    monkeypatch.setattr(notifier, "POLL", 0.01)
    stores = []

    def reopen():
        if stores:
            stores[-1].close()
        stores.append(Store(tmp_path / "events.sqlite"))
        return stores[-1]

    yield reopen
    stores[-1].close()


def deliver(store, url, done, *alerts):
    (made,), stop = notifier.notifiers([url], store, "yard"), threading.Event()
    store.add([Event(1.8e9, "occupied", "no alert"), *map(alert, alerts)])
    (thread := threading.Thread(target=made.run, args=(stop,))).start()
    try:
        until(done)
    finally:
        stop.set()
        thread.join()


def alert(message):
    return Event(1.8e9, "intrusion", message, alert=True)


def test_an_alert_is_retried_until_it_arrives_and_no_secret_is_logged(restart, webhook, caplog):
    caplog.set_level("INFO")
    restart().add([alert("from before this address was given")])
    webhook.failing = True
    deliver(restart(), webhook.url, lambda: webhook.refused >= 2, "<b>door</b> & co")
    webhook.failing = False
    deliver(restart(), webhook.url, lambda: webhook.received)
    (sent,) = webhook.received
    assert sent["title"] == "yard: intrusion"
    assert sent["message"].endswith("<b>door</b> & co") and "\n" not in sent["message"]
    assert "could not be notified" in caplog.text and "hook-secret" not in caplog.text


def test_each_target_of_one_address_gets_each_alert_once(restart, webhook):
    def got(topic):
        return [it["message"].split()[-1] for it in webhook.received if it["topic"] == topic]

    url = f"ntfy://{LOOPBACK}:{webhook.server_port}/mine/theirs?mode=private"
    webhook.refuses = lambda body: body["topic"] == "theirs"
    deliver(restart(), url, lambda: webhook.refused >= 3, "first")
    deliver(restart(), url, lambda: webhook.refused >= 7, "second")
    assert (got("mine"), got("theirs")) == (["first", "second"], [])
    webhook.refuses = lambda body: False
    deliver(restart(), url, lambda: len(got("theirs")) == 2)
    assert got("mine") == sorted(got("theirs")) == ["first", "second"]


def test_an_alert_that_is_always_refused_holds_up_no_other(restart, webhook):
    webhook.refuses = lambda body: "first" in body["message"]
    deliver(restart(), webhook.url, lambda: webhook.refused, "first")
    deliver(restart(), webhook.url, lambda: webhook.told("second"), "second")


def test_a_corrected_address_gets_what_the_wrong_one_never_did(restart, webhook):
    webhook.failing = True
    deliver(store := restart(), f"{webhook.url}-typo", lambda: webhook.refused, "refused")
    store.add([alert("never tried")])
    webhook.failing = False
    deliver(restart(), webhook.url, lambda: len(webhook.received) == 2)
    assert len(webhook.told("refused")) == len(webhook.told("never tried")) == 1


def test_alerts_go_on_after_events_were_lost(restart, webhook):
    store = restart()
    notifier.notifiers([webhook.url], store, "yard")
    store.set(*store.get("destinations"), 500)
    deliver(restart(), webhook.url, lambda: webhook.told("new"), "new")


def test_a_bad_address_is_refused_without_being_quoted(tmp_path):
    with (
        closing(Store(tmp_path / "events.sqlite")) as store,
        pytest.raises(InputError, match="notification address 1") as refusal,
    ):
        notifier.notifiers(["nonsense://hunter2"], store, "yard")
    assert "hunter2" not in str(refusal.value)
