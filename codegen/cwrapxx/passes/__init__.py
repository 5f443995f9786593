"""Passes over the model. Each takes an extension and gives one, as a plugin's passes do."""

from cwrapxx.passes.array_checks import check_arrays
from cwrapxx.passes.base_checks import check_base_order
from cwrapxx.passes.language_checks import check_languages
from cwrapxx.passes.name_checks import check_names
from cwrapxx.passes.outputs import expand_outputs
from cwrapxx.passes.overload_order import order_overloads
from cwrapxx.passes.sizes import expand_sizes
from cwrapxx.passes.stateless import add_stateless_forms
from cwrapxx.passes.type_checks import check_types

BUILTIN_PASSES = (
    expand_outputs,
    expand_sizes,
    add_stateless_forms,
    order_overloads,
    check_names,
    check_types,
    check_arrays,
    check_base_order,
    check_languages,
)
