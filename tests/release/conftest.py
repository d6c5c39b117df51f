"""The slow tests have the fixtures and helper modules of tests/servers."""

import runpy
import sys
from pathlib import Path

SERVERS = Path(__file__).resolve().parents[1] / "servers"
sys.path.insert(0, str(SERVERS))
globals().update({name: value for name, value in runpy.run_path(SERVERS / "conftest.py").items() if name[0] != "_"})
