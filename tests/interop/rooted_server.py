"""`python rooted_server.py ROOT serve …`: statecast with ROOT in place of the container's `/` in file URIs."""

import sys

from statecast.cli import main
from statecast.serve import uris

root, *arguments = sys.argv[1:]
to_path = uris.url2pathname
uris.url2pathname = lambda path: root + to_path(path)
sys.exit(main(arguments))
