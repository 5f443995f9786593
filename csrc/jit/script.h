// TorchScript modules and their methods. The glue includes this, so it includes nothing of libtorch.
#pragma once

#include <filesystem>
#include <variant>

#include "jit/tensor.h"

namespace torch::jit {
struct Method;
struct Module;
}  // namespace torch::jit

namespace tdx::jit {

struct Value : std::variant<std::monostate, bool, std::int64_t, double, Tensor, std::vector<Value>> {
  using variant::variant;
};

struct Argument {
  std::string name;
  std::string type;
};

class Method {
 public:
  explicit Method(const torch::jit::Method& method);

  std::string name() const;
  std::vector<Argument> arguments() const;
  std::vector<Argument> returns() const;
  Value operator()(const std::vector<Value>& inputs) const;

 private:
  std::shared_ptr<const torch::jit::Method> method_;  // It owns a reference to its module.
};

class Module {
 public:
  explicit Module(const torch::jit::Module& module);

  std::vector<std::string> method_names() const;
  Method get_method(const std::string& name) const;
  void save(const std::filesystem::path& path) const;

 private:
  std::shared_ptr<const torch::jit::Module> module_;
};

Module compile(std::string source);
Module load(const std::filesystem::path& path);

}  // namespace tdx::jit
