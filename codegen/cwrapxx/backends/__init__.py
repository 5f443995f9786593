"""One back end for each output. Each decides in Python what to say, and a template lays it out."""

from cwrapxx.backends.glue import render_glue
from cwrapxx.backends.reference import render_reference
from cwrapxx.backends.stubs import render_stubs

BUILTIN_BACKENDS = {"glue": render_glue, "stubs": render_stubs, "docs": render_reference}
