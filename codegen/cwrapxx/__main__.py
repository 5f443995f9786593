import sys

from cwrapxx.cli import main

sys.exit(main())
