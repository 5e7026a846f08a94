"""Run the benchmarks and print their tables: python -m benchmarks [SECTION ...]"""

import argparse
import logging
from functools import partial

from benchmarks import features, logs, models, scale

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help="large, programs, scale, startup, features, logs; all by default")
parser.add_argument("--only", default="", help="run the models whose name contains this")
parser.add_argument("--plot", help="draw the ratios of `large` into this file")
options = parser.parse_args()

SECTIONS = {
    "large": partial(models.large, options.only, options.plot),
    "programs": partial(models.programs, options.only),
    "scale": scale.scale,
    "startup": features.startup,
    "features": features.features,
    "logs": logs.main,
}
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {unknown.pop()}")
logging.getLogger("lpsolve").setLevel(logging.ERROR)
for section in options.sections or SECTIONS:
    SECTIONS[section]()
