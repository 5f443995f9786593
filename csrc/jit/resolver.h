// The global names of a script. libtorch's own resolver knows only torch's operators, and leaves the rest to Python.
#pragma once

#include <torch/csrc/jit/frontend/resolver.h>

#include <map>

namespace tdx::jit {

struct TorchNamespace : torch::jit::BuiltinModule {
  TorchNamespace() : BuiltinModule("aten") {}

  torch::jit::SugaredValuePtr attr(const torch::jit::SourceRange& place, torch::jit::GraphFunction& function,
                                   const std::string& name) override {
    static const std::map<std::string, at::ScalarType> kDTypes = {{"bool", at::kBool},
                                                                  {"uint8", at::kByte},
                                                                  {"int8", at::kChar},
                                                                  {"int16", at::kShort},
                                                                  {"short", at::kShort},
                                                                  {"int32", at::kInt},
                                                                  {"int", at::kInt},
                                                                  {"int64", at::kLong},
                                                                  {"long", at::kLong},
                                                                  {"float16", at::kHalf},
                                                                  {"half", at::kHalf},
                                                                  {"bfloat16", at::kBFloat16},
                                                                  {"float32", at::kFloat},
                                                                  {"float", at::kFloat},
                                                                  {"float64", at::kDouble},
                                                                  {"double", at::kDouble},
                                                                  {"complex64", at::kComplexFloat},
                                                                  {"complex128", at::kComplexDouble}};
    const auto dtype = kDTypes.find(name);
    if (dtype == kDTypes.end()) return BuiltinModule::attr(place, function, name);
    return std::make_shared<torch::jit::SimpleValue>(function.graph()->insertConstant(dtype->second, place));
  }
};

struct Resolver : torch::jit::Resolver {
  torch::jit::SugaredValuePtr resolveValue(const std::string& name, torch::jit::GraphFunction&,
                                           const torch::jit::SourceRange&) override {
    if (name == "torch") return std::make_shared<TorchNamespace>();
    if (name == "Exception" || name.ends_with("Error")) return std::make_shared<torch::jit::ExceptionValue>(name);
    return nullptr;
  }
};

}  // namespace tdx::jit
