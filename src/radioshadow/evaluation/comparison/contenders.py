"""Who takes part in a comparison, and what they meet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.registry import Method, name_of
from radioshadow.model.trained import Model
from radioshadow.simulation.attacks import Attack, find_attack
from radioshadow.simulation.campaign import Order, parse_orders

Guarding = bool | Literal["both"]
Attacks = Iterable[str | tuple[str | Attack, float | Sequence[float]] | Order]
"""Each as the command line writes it, or an attack with one strength or several."""
CLEAN = Order("clean", 0)


@dataclass(frozen=True, eq=False)
class Contender:
    """One column of a comparison. Those that differ only in name, guard or attacks train once."""

    name: str
    method: Method | Model
    """A model that is already trained is used as it is, whatever the seed."""
    guard: bool = True
    settings: Settings = field(default_factory=Settings)
    """Its seed is replaced by each of the comparison's."""
    survey: bool = True
    """Whether it also learns from the training frames with a person."""
    attacks: Attacks | None = None
    """Its own attacks, in place of the comparison's; to run unattacked too, list `clean:0`."""


Methods = Iterable[Method | Model | Contender] | Mapping[str, Method | Model]


def line_up(methods: Methods, guard: Guarding, settings: Settings) -> list[Contender]:
    """Each method alone, behind the guard, or both. The default method is the guard's own."""
    contenders = []
    entries = [methods] if isinstance(methods, str) else methods
    given = entries.items() if isinstance(entries, Mapping) else ((None, m) for m in entries)
    for name, method in given:
        if isinstance(method, Contender):
            contenders.append(method)
            continue
        own_name = method.method if isinstance(method, Model) else name_of(method)
        name = name or own_name
        if own_name == DEFAULT_METHOD:
            columns = {name: True} if guard else {f"{name} − guard": False}
        else:
            both = {name: False, f"{name} + guard": True}
            columns = {title: on for title, on in both.items() if guard in (on, "both")}
        contenders += [Contender(title, method, on, settings) for title, on in columns.items()]
    if not contenders:
        raise InputError("there is no method to compare")
    name, count = Counter(contender.name for contender in contenders).most_common(1)[0]
    if count > 1:
        raise InputError(f"two methods are called {name!r}; in Python, name them in a dictionary")
    return contenders


def orders_of(attacks: Attacks, site: Site) -> list[Order]:
    """Each attack at each strength, once."""
    orders = []
    for attack in [attacks] if isinstance(attacks, str) else attacks:
        if isinstance(attack, str):
            orders += parse_orders(attack, site)
        elif isinstance(attack, Order):
            orders.append(attack)
        else:
            which, ks = attack
            orders += [Order(which, k) for k in (ks if isinstance(ks, Iterable) else [ks])]
    return list(dict.fromkeys(order._replace(attack=find_attack(order.attack)) for order in orders))
