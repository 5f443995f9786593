// Loads the model of conftest.py, prints its results exactly, and saves it again.
#include <assert.h>
#include <stdio.h>
#include <tdx_jit.h>

#define OK(call) assert((call) == NULL)

static void print_error(tdx_jit_error* error) {
  printf("%s: %s\n<end>\n", error->kind, error->message);
  tdx_jit_error_free(error);
}

int main(int count, char** paths) {
  assert(count == 3);
  tdx_jit_Module* module;
  tdx_jit_Method* forward;
  tdx_jit_list_str names;
  tdx_jit_list_Argument returns;
  OK(tdx_jit_load(paths[1], &module));
  OK(tdx_jit_Module_save(module, paths[2]));
  OK(tdx_jit_Module_method_names(module, &names));
  OK(tdx_jit_Module_get_method(module, "forward", &forward));
  OK(tdx_jit_Method_returns(forward, &returns));
  printf("%zu methods; %s\n", names.length, returns.items[0].item1);

  float frames[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const tdx_jit_list_int sizes = {(int64_t[]){2, 4}, 2};
  const tdx_jit_Value shift[] = {{.kind = tdx_jit_Value_is_float, .as_float = 0.5},
                                 {.kind = tdx_jit_Value_is_int, .as_int = 2}};
  tdx_jit_Value result, inputs[] = {{.kind = tdx_jit_Value_is_Tensor},
                                    {.kind = tdx_jit_Value_is_list_Value, .as_list_Value = {shift, 2}}};
  OK(tdx_jit_Tensor_borrow(frames, tdx_jit_DataType_float32, sizes, &inputs[0].as_Tensor));
  void* data;
  OK(tdx_jit_Tensor_data(inputs[0].as_Tensor, &data));
  assert(data == frames);
  OK(tdx_jit_Method_run(forward, (tdx_jit_list_Value){inputs, 2}, &result));

  tdx_jit_Tensor* hidden = result.as_list_Value.items[0].as_Tensor;
  const tdx_jit_Value* rest = result.as_list_Value.items[1].as_list_Value.items;
  tdx_jit_list_int shape;
  tdx_jit_DataType dtype;
  const char* text;
  OK(tdx_jit_Tensor_shape(hidden, &shape));
  OK(tdx_jit_Tensor_data(hidden, &data));
  OK(tdx_jit_Tensor_dtype(rest[0].as_Tensor, &dtype));
  OK(tdx_jit_Tensor_text(rest[0].as_Tensor, &text));
  assert(shape.length == 2 && shape.items[0] == 3 && shape.items[1] == 2);
  assert(dtype == tdx_jit_DataType_int64 && rest[1].as_int == 2);
  for (int i = 0; i < 6; ++i) printf("%a ", ((float*)data)[i]);
  printf("\n%s\n<end>\n", text);

  print_error(tdx_jit_compile("def f(x:", NULL));
  print_error(tdx_jit_Module_get_method(module, "absent", NULL));
  print_error(tdx_jit_Method_run(forward, (tdx_jit_list_Value){shift, 2}, NULL));
  print_error(tdx_jit_load("absent.pt", NULL));
  print_error(tdx_jit_Tensor_borrow(NULL, tdx_jit_DataType_float32, sizes, NULL));
  print_error(tdx_jit_Tensor_borrow(frames, tdx_jit_DataType_float32, (tdx_jit_list_int){(int64_t[]){-1}, 1}, NULL));

  tdx_jit_str_free(text);
  tdx_jit_list_int_free(shape);
  tdx_jit_Value_free(result);
  tdx_jit_Tensor_free(inputs[0].as_Tensor);
  tdx_jit_list_Argument_free(returns);
  tdx_jit_list_str_free(names);
  tdx_jit_Module_free(module);
  tdx_jit_Method_free(forward);
  return 0;
}
