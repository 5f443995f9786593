#include "jit/script.h"

#include <torch/csrc/jit/frontend/lexer.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

#include "jit/files.h"
#include "jit/libtorch.h"
#include "jit/resolver.h"

namespace tdx::jit {
namespace {

// `expected` may be null. It only turns an int into a float, as torch does for Python's; torch checks the rest.
c10::IValue to_torch(const Value& value, c10::TypePtr expected) {
  if (const auto optional = expected ? expected->cast<c10::OptionalType>() : nullptr) {
    expected = optional->getElementType();
  }
  return std::visit(
      [&]<class T>(const T& held) -> c10::IValue {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return {};
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return held.get();
        } else if constexpr (std::is_same_v<T, std::vector<Value>>) {
          const auto tuple = expected ? expected->cast<c10::TupleType>() : nullptr;
          const bool fits = tuple && tuple->elements().size() == held.size();
          std::vector<c10::IValue> items;
          for (const Value& item : held) {
            items.push_back(to_torch(item, fits ? tuple->elements()[items.size()] : c10::TypePtr()));
          }
          auto plain = c10::ivalue::Tuple::create(items);
          const bool is_named =
              fits && tuple->name() && plain->type()->isSubtypeOf(*c10::TupleType::create(tuple->elements().vec()));
          return is_named ? c10::ivalue::Tuple::createNamed(std::move(items), tuple) : std::move(plain);
        } else {
          if (expected && expected->kind() == c10::TypeKind::FloatType) return static_cast<double>(held);
          return held;
        }
      },
      static_cast<const Value::variant&>(value));
}

Value from_torch(const c10::IValue& value) {
  if (value.isTensor()) return value.toTensor().defined() ? Value(hold(value.toTensor())) : Value();
  if (value.isNone()) return {};
  if (value.isBool()) return value.toBool();
  if (value.isInt()) return value.toInt();
  if (value.isDouble()) return value.toDouble();
  if (value.isTuple()) return c10::fmap(value.toTupleRef().elements(), from_torch);
  throw std::runtime_error("a method's result may hold tensors, numbers, None and tuples, but not " +
                           value.type()->annotation_str());
}

std::vector<Argument> describe(c10::ArrayRef<c10::Argument> arguments) {
  return c10::fmap(arguments,
                   [](const c10::Argument& each) { return Argument{each.name(), each.type()->annotation_str()}; });
}

// The arguments that a caller gives, which leaves out the module.
c10::ArrayRef<c10::Argument> parameters(const torch::jit::Method& method) {
  return c10::ArrayRef(method.function().getSchema().arguments()).slice(1);
}

void add_method(torch::jit::Module& module, torch::jit::Function& function) {
  const auto graph = torch::jit::toGraphFunction(function).graph()->copy();
  graph->insertInput(0, "self")->setType(module.type());
  auto arguments = function.getSchema().arguments();
  arguments.emplace(arguments.begin(), "self", module.type());
  const c10::QualifiedName name(*module.type()->name(), function.name());
  auto* method = module._ivalue()->compilation_unit()->create_function(name, graph);
  method->setSchema(function.getSchema().cloneWithArguments(std::move(arguments)));
  module.type()->addMethod(method);
}

// torch's parser recurses with no limit. Its lexer doesn't recurse.
void require_shallow(const std::string& source) {
  constexpr int kDeepest = 200;  // as many brackets as Python allows
  torch::jit::Lexer lexer(std::make_shared<torch::jit::Source>(source));
  for (int depth = 0; lexer.cur().kind != torch::jit::TK_EOF; lexer.next()) {
    const int kind = lexer.cur().kind;
    depth += kind == '(' || kind == '[' || kind == '{' || kind == torch::jit::TK_INDENT;
    depth -= kind == ')' || kind == ']' || kind == '}' || kind == torch::jit::TK_DEDENT;
    if (depth > kDeepest) {
      throw std::runtime_error("the source nests brackets and blocks more than " + std::to_string(kDeepest) + " deep");
    }
  }
}

}  // namespace

Method::Method(const torch::jit::Method& method) : method_(std::make_shared<torch::jit::Method>(method)) {}

std::string Method::name() const { return method_->name(); }

std::vector<Argument> Method::arguments() const {
  return without_backtrace([&] { return describe(parameters(*method_)); });
}

std::vector<Argument> Method::returns() const {
  return without_backtrace([&] { return describe(method_->function().getSchema().returns()); });
}

Value Method::operator()(const std::vector<Value>& inputs) const {
  return without_backtrace([&] {
    const auto expected = parameters(*method_);
    std::vector<c10::IValue> stack;
    stack.reserve(inputs.size() + 1);
    for (const Value& input : inputs) {
      stack.push_back(to_torch(input, stack.size() < expected.size() ? expected[stack.size()].type() : c10::TypePtr()));
    }
    return from_torch((*method_)(std::move(stack)));
  });
}

Module::Module(const torch::jit::Module& module) : module_(std::make_shared<torch::jit::Module>(module)) {}

std::vector<std::string> Module::method_names() const {
  return c10::fmap(module_->get_methods(), [](const torch::jit::Method& method) { return method.name(); });
}

Method Module::get_method(const std::string& name) const {
  return without_backtrace([&] { return Method(module_->get_method(name)); });
}

void Module::save(const std::filesystem::path& path) const {
  // In memory first: libtorch's writer throws from its destructor when the disk is full.
  std::ostringstream archive;
  without_backtrace([&] { module_->save(archive); });
  replace_file(path, archive.str());
}

Module compile(std::string source) {
  // torch's lexer takes no byte order mark and no Windows line ends, and needs the last line to end.
  if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
  std::erase(source, '\r');
  if (!source.ends_with('\n')) source += '\n';
  return without_backtrace([&] {
    require_shallow(source);
    // Only a module can be saved, so each function becomes a method of one.
    torch::jit::Module module("__torch__.Script");
    module.register_attribute("training", c10::BoolType::get(), false);
    const auto unit = module._ivalue()->compilation_unit();
    for (auto* function : unit->define("__torch__.functions", source, std::make_shared<Resolver>(), nullptr)) {
      add_method(module, *function);
    }
    return Module(module);
  });
}

Module load(const std::filesystem::path& path) {
  require_readable(path);
  return without_backtrace([&] { return Module(torch::jit::load(path.string())); });
}

}  // namespace tdx::jit
