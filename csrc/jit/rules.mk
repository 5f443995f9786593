# The TorchScript bridge has declarations of its own, since it is a second extension and a C library.
GENERATE_JIT := $(PY) -m cwrapxx generate declarations/jit --out generated/jit --c-abi

.PHONY: generate-jit check-jit c-library

generate: generate-jit
check-generated: check-jit
test: c-library

generate-jit: $(NEEDS_BUILD)
	$(GENERATE_JIT)

check-jit: $(NEEDS_BUILD)
	$(GENERATE_JIT) --check

c-library: generate-jit build/jit/build.ninja  ## Builds build/jit/libtdx_jit.so, with its header beside it.
	"$(BIN)cmake" --build build/jit

build/jit/build.ninja: | generate-jit
	$(subst -S .,-S csrc/jit,$(CONFIGURE)) -B build/jit -DTDX_WERROR=$(if $(CI),ON,OFF)
