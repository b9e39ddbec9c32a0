"""The largest and oddest input that is accepted. Anything past these is refused."""

MIN_NODES = 3
MAX_NODES = 128
MAX_CHANNELS = 16
MIN_SIDE = 0.5
MAX_SIDE = 100.0
"""Metres along the longer side of the nodes' bounding box."""
MAX_ZONES = 64
MAX_WALLS = 256
MAX_EXITS = 32
MAX_CORNERS = 256
MAX_NAME = 64
MIN_TOKEN = 16
MAX_CARE_RULES = 32
MAX_HISTORY_DAYS = 366

MIN_RSS = -200.0
MAX_RSS = 0.0
MIN_PERIOD = 0.005
MAX_PERIOD = 60.0
MAX_UNSTATED_PERIOD = 30.0
"""Slower frames than this are likelier to be milliseconds, unless the site says otherwise."""
MAX_TIME = 1e11
"""Seconds. Unix time in milliseconds has been above this since 1973."""

MAX_LINE = 2_000_000
MAX_SMALL_FILE = 4_000_000
"""Characters in a site or labels file."""
MAX_FRAMES = 1_000_000
MAX_CELLS = 250_000_000
"""Frames × channels × nodes² of a recording held in memory. Streams have no such limit."""
MAX_ARRAY_BYTES = 2 * 2**30
MAX_WORKBOOK = 512 * 2**20
"""Bytes of a NumPy or MATLAB file, and of an Excel workbook, once unpacked."""
MAX_WAITING_ROWS = 50_000_000
"""Rows held while waiting for their frame to be complete."""
