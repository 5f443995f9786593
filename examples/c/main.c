// Runs TorchScript from C:
//   make c-library
//   cc examples/c/main.c -Ibuild/jit -Lbuild/jit -ltdx_jit -Wl,-rpath,"$PWD/build/jit" -o build/example
//   build/example
#include <stdio.h>
#include <stdlib.h>
#include <tdx_jit.h>

static const char* const kSource =
    "def mix(speech: Tensor, noise: Tensor, gain: float):\n"
    "    return speech + gain * noise\n";

static void check(tdx_jit_error* error) {
  if (!error) return;
  fprintf(stderr, "%s: %s\n", error->kind, error->message);
  tdx_jit_error_free(error);
  exit(EXIT_FAILURE);
}

static tdx_jit_Value borrow(float* samples, int64_t count) {
  tdx_jit_Value value = {.kind = tdx_jit_Value_is_Tensor};
  check(tdx_jit_Tensor_borrow(samples, tdx_jit_DataType_float32, (tdx_jit_list_int){&count, 1}, &value.as_Tensor));
  return value;
}

int main(void) {
  tdx_jit_Module* module;
  tdx_jit_Method* mix;
  check(tdx_jit_compile(kSource, &module));
  check(tdx_jit_Module_get_method(module, "mix", &mix));
  tdx_jit_Module_free(module);  // The method keeps what it needs.

  tdx_jit_list_Argument arguments;
  check(tdx_jit_Method_arguments(mix, &arguments));
  for (size_t i = 0; i < arguments.length; ++i) printf("%s: %s\n", arguments.items[i].item0, arguments.items[i].item1);
  tdx_jit_list_Argument_free(arguments);

  float speech[] = {1, 2, 3}, noise[] = {1, 0, -1};
  tdx_jit_Value inputs[] = {borrow(speech, 3), borrow(noise, 3), {.kind = tdx_jit_Value_is_float, .as_float = 0.5}};
  tdx_jit_Value mixed;
  check(tdx_jit_Method_run(mix, (tdx_jit_list_Value){inputs, 3}, &mixed));
  void* data;
  check(tdx_jit_Tensor_data(mixed.as_Tensor, &data));
  const float* samples = data;
  printf("mixed: %g %g %g\n", samples[0], samples[1], samples[2]);
  tdx_jit_Value_free(mixed);

  // One input is too few.
  tdx_jit_error* error = tdx_jit_Method_run(mix, (tdx_jit_list_Value){inputs, 1}, NULL);
  if (error) printf("error: %s\n", error->message);
  tdx_jit_error_free(error);

  tdx_jit_Tensor_free(inputs[0].as_Tensor);
  tdx_jit_Tensor_free(inputs[1].as_Tensor);
  tdx_jit_Method_free(mix);
  return EXIT_SUCCESS;
}
