"""Charts and widgets that the pages share."""

import gc
import sys

# With the chart libraries loaded, a full collection takes longer than drawing most pages.
gc.set_threshold(50_000)
# Statistics are worked out in threads, beside which the server must still answer at once.
sys.setswitchinterval(0.0005)
