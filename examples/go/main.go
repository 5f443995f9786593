// Runs TorchScript from Go:
//
//	make c-library
//	go run examples/go/main.go
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../../build/jit
#cgo LDFLAGS: -L${SRCDIR}/../../build/jit -Wl,-rpath,${SRCDIR}/../../build/jit -ltdx_jit
#include <stdlib.h>
#include <tdx_jit.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"log"
	"unsafe"
)

const source = `
def mix(speech: Tensor, noise: Tensor, gain: float):
    return speech + gain * noise
`

func asError(failure *C.tdx_jit_error) error {
	if failure == nil {
		return nil
	}
	defer C.tdx_jit_error_free(failure)
	return errors.New(C.GoString(failure.message))
}

func check(failure *C.tdx_jit_error) {
	if err := asError(failure); err != nil {
		log.Fatal(err)
	}
}

// C may not keep Go's memory, so the tensor borrows a copy. The function frees both.
func tensor(samples ...float32) (C.tdx_jit_Value, func()) {
	count := C.int64_t(len(samples))
	data := C.malloc(C.size_t(count) * C.sizeof_float)
	copy(unsafe.Slice((*float32)(data), count), samples)
	var made *C.tdx_jit_Tensor
	check(C.tdx_jit_Tensor_borrow(data, C.tdx_jit_DataType_float32, C.tdx_jit_list_int{&count, 1}, &made))
	return C.tdx_jit_Value{kind: C.tdx_jit_Value_is_Tensor, as_Tensor: made}, func() {
		C.tdx_jit_Tensor_free(made)
		C.free(data)
	}
}

func main() {
	text, name := C.CString(source), C.CString("mix")
	defer C.free(unsafe.Pointer(text))
	defer C.free(unsafe.Pointer(name))

	var module *C.tdx_jit_Module
	check(C.tdx_jit_compile(text, &module))
	defer C.tdx_jit_Module_free(module)
	var mix *C.tdx_jit_Method
	check(C.tdx_jit_Module_get_method(module, name, &mix))
	defer C.tdx_jit_Method_free(mix)

	var arguments C.tdx_jit_list_Argument
	check(C.tdx_jit_Method_arguments(mix, &arguments))
	defer C.tdx_jit_list_Argument_free(arguments)
	for _, argument := range unsafe.Slice(arguments.items, arguments.length) {
		fmt.Printf("%s: %s\n", C.GoString(argument.item0), C.GoString(argument.item1))
	}

	speech, freeSpeech := tensor(1, 2, 3)
	defer freeSpeech()
	noise, freeNoise := tensor(1, 0, -1)
	defer freeNoise()
	inputs := []C.tdx_jit_Value{speech, noise, {kind: C.tdx_jit_Value_is_float, as_float: 0.5}}
	var mixed C.tdx_jit_Value
	check(C.tdx_jit_Method_run(mix, C.tdx_jit_list_Value{&inputs[0], 3}, &mixed))
	defer C.tdx_jit_Value_free(mixed)
	var data unsafe.Pointer
	check(C.tdx_jit_Tensor_data(mixed.as_Tensor, &data))
	samples := unsafe.Slice((*float32)(data), 3)
	fmt.Println("mixed:", samples[0], samples[1], samples[2])

	// One input is too few.
	fmt.Println("error:", asError(C.tdx_jit_Method_run(mix, C.tdx_jit_list_Value{&inputs[0], 1}, nil)))
}
