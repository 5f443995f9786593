"""A front end that writes ordinary declarations from C and C++ headers. libclang is imported only when it runs."""

from cwrapxx.scanning.commands import Coverage, scan, update
from cwrapxx.scanning.keeping.updating import Drift
from cwrapxx.scanning.options import ScanOptions

__all__ = ["Coverage", "Drift", "ScanOptions", "scan", "update"]
