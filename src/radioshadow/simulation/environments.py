"""Kinds of place and hardware that the simulator can imitate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Environment:
    """The physics of a place, and the mesh that is usually put there. Lengths are in metres."""

    nodes: int
    side: float
    channels: int
    period: float
    """Seconds between sweeps."""
    dbm_at_one_metre: float
    path_loss_exponent: float
    echo: float
    """The amplitude of all reflections together, against that of the direct path."""
    floor_echo: float
    echo_distance: float
    """How far beyond the nodes the reflectors lie."""
    body_loss_db: float
    """What a body squarely in the way takes from one path."""
    body_echo: float
    """The square root of a body's radar cross-section over 4π."""
    body_focus: float
    """The higher, the less a body scatters into links that pass far from it."""
    hardware_db: float
    """The spread of transmitters' power and receivers' gain."""
    obstacle_db: float
    """The spread of what walls and furniture do to a link, on every channel alike."""
    noise_db: float
    flutter: float
    """Noise on the field's amplitude, which is what makes links in a deep fade restless."""
    lost_reports: float
    lost_packets: float
    sensitivity_dbm: float = -95.0
    strongest_dbm: float = -11.0
    beam_db: float = 0.0
    """How much stronger an antenna is towards the middle of the site than away from it."""
    lossy_share: float = 0.0
    """The share of nodes that lose half of their reports."""
    synchronised: bool = True
    heights: tuple[float, float] = (0.8, 1.2)
    """The lowest and the highest that a node is mounted."""
    wall_db: float = 4.0
    """What one of the site's walls takes from a ray, on average."""
    outer_wall_db: float = 8.0
    """The same for the site's outline; 0 if that is no wall."""
    wall_echo: float = 0.35
    """The share of amplitude that a wall mirrors."""


OUTDOOR = Environment(
    nodes=28,
    side=6.4,
    channels=1,
    period=0.4,
    dbm_at_one_metre=-50,
    path_loss_exponent=1.8,
    echo=0.55,
    floor_echo=0.4,
    echo_distance=6.0,
    body_loss_db=17,
    body_echo=0.2,
    body_focus=2.0,
    hardware_db=1.1,
    obstacle_db=3.5,
    noise_db=0.5,
    flutter=0.05,
    lost_reports=0.02,
    lost_packets=0.0,
    outer_wall_db=0.0,
)

INDOOR = Environment(
    nodes=10,
    side=7.5,
    channels=8,
    period=0.6,
    dbm_at_one_metre=-46,
    path_loss_exponent=3.5,
    echo=0.8,
    floor_echo=0.6,
    echo_distance=1.0,
    body_loss_db=15,
    body_echo=0.7,
    body_focus=1.5,
    hardware_db=0.4,
    obstacle_db=4.0,
    noise_db=0.3,
    flutter=0.04,
    lost_reports=0.01,
    lost_packets=0.03,
)

ESP32 = Environment(
    nodes=20,
    side=3.0,
    channels=1,
    period=5.0,
    dbm_at_one_metre=-24,
    path_loss_exponent=2.0,
    echo=0.5,
    floor_echo=0.4,
    echo_distance=1.5,
    body_loss_db=14,
    body_echo=0.12,
    body_focus=1.0,
    hardware_db=2.0,
    obstacle_db=2.0,
    noise_db=0.7,
    flutter=0.04,
    lost_reports=0.04,
    lost_packets=0.02,
    strongest_dbm=-2.0,
    beam_db=16.0,
    lossy_share=0.15,
    synchronised=False,
)

HOME = Environment(
    nodes=16,
    side=5.0,
    channels=1,
    period=0.25,
    dbm_at_one_metre=-38,
    path_loss_exponent=2.2,
    echo=0.7,
    floor_echo=0.5,
    echo_distance=1.0,
    body_loss_db=15,
    body_echo=0.5,
    body_focus=1.5,
    hardware_db=1.5,
    obstacle_db=3.0,
    noise_db=0.6,
    flutter=0.03,
    lost_reports=0.02,
    lost_packets=0.03,
    synchronised=False,
)

ENVIRONMENTS = {"outdoor": OUTDOOR, "indoor": INDOOR, "esp32": ESP32, "home": HOME}
