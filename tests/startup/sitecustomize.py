"""Every process that the tests start runs this, since conftest.py puts it on PYTHONPATH.

Most of them only import large libraries and end, and collect garbage all the while.
"""

import gc

gc.set_threshold(200_000)
