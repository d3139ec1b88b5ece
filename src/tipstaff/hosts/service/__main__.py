import logging
import sys
from pathlib import Path

import uvloop

from tipstaff.hosts.service.lifetime import serve

logging.basicConfig(format="%(asctime)s %(message)s")
uvloop.run(serve(Path(sys.argv[1])))
