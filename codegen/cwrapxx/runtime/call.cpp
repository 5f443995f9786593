#include "call.h"

#include <sstream>
#include <vector>

#include "errors.h"
#include "pybind.h"
#include "scope.h"

namespace cwrapxx {

// Never freed, as the functions that it describes are not.
struct Parameters {
  struct Parameter {
    std::string name;
    std::string annotation;
    PyObject* fallback = nullptr;
  };
  struct Keyword {
    PyObject* spelling;  // Interned, as the keywords of nearly every call are.
    std::size_t index;
  };

  std::vector<Parameter> all;
  std::vector<Keyword> keywords;
  std::size_t positional = 0;
  bool variadic = false;  // `*args` follows the positional parameters.

  const Keyword* find(PyObject* spelling) const {
    for (const Keyword& keyword : keywords) {
      if (keyword.spelling == spelling) return &keyword;
    }
    for (const Keyword& keyword : keywords) {
      if (PyUnicode_Compare(keyword.spelling, spelling) == 0) return &keyword;
    }
    return nullptr;
  }
};

namespace {

// Python's own compiler reads the signature, so the kinds of parameters and the defaults mean what the stub says.
py::object compile_signature(const char* text) {
  const std::string source = std::string("from __future__ import annotations\ndef function") + text + ": pass";
  py::dict defined;
  Ref done(checked(PyRun_String(source.c_str(), Py_file_input, declared_types(), defined.ptr())));
  return defined["function"];
}

[[gnu::cold]] Parameters* read_parameters(const Signature& signature) {
  const py::object function = compile_signature(signature.text);
  const py::object code = function.attr("__code__");
  auto parameters = std::make_unique<Parameters>();
  parameters->positional = code.attr("co_argcount").cast<std::size_t>();
  parameters->variadic = (code.attr("co_flags").cast<int>() & CO_VARARGS) != 0;
  const auto positional_only = code.attr("co_posonlyargcount").cast<std::size_t>();

  py::list names(code.attr("co_varnames"));
  // Python lists `*args` after the keyword-only names.
  if (parameters->variadic) names.insert(parameters->positional, names.attr("pop")());
  const py::object positional_defaults = function.attr("__defaults__");
  const py::object keyword_defaults = function.attr("__kwdefaults__");
  const std::size_t required =
      parameters->positional - (positional_defaults.is_none() ? 0 : py::len(positional_defaults));

  for (std::size_t index = 0; index < names.size(); ++index) {
    const py::str name = names[index];
    py::object fallback;
    if (index >= required && index < parameters->positional) {
      fallback = py::tuple(positional_defaults)[index - required];
    } else if (!keyword_defaults.is_none() && keyword_defaults.contains(name)) {
      fallback = keyword_defaults[name];
    }
    const std::string annotation = py::str(function.attr("__annotations__")[name]);
    parameters->all.push_back({name, annotation, fallback.release().ptr()});
    if (index < positional_only || (parameters->variadic && index == parameters->positional)) continue;

    const auto add_keyword = [&](const std::string& spelling) {
      parameters->keywords.push_back({checked(PyUnicode_InternFromString(spelling.c_str())), index});
    };
    add_keyword(name);
    std::istringstream aliases(signature.aliases);
    for (std::string alias, meaning; std::getline(aliases >> std::ws, alias, '=') >> meaning;) {
      if (meaning == std::string(name)) add_keyword(alias);
    }
  }
  return parameters.release();
}

const Parameters& parameters_of(Signature& signature) {
  if (!signature.parameters) signature.parameters = read_parameters(signature);
  return *signature.parameters;
}

std::string printable(PyObject* text) {
  return py::reinterpret_steal<py::bytes>(checked(PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace")));
}

}  // namespace

bool Call::bind(int signature) {
  signature_ = signature;
  bound_ = slots_;
  return match(parameters_of(signatures_[signature]), nullptr);
}

inline bool Call::match(const Parameters& parameters, std::string* fault) {
  const auto reject = [fault](auto describe) {
    if (fault) *fault = describe();
    return false;
  };
  const auto given = static_cast<std::size_t>(count_);
  const std::size_t total = parameters.all.size();
  if (given > parameters.positional && !parameters.variadic) {
    return reject([&] {
      return "too many positional arguments (" + std::to_string(given) + " for at most " +
             std::to_string(parameters.positional) + ")";
    });
  }
  const std::size_t placed = std::min(given, parameters.positional);
  for (std::size_t index = 0; index < total; ++index) {
    slots_[index] = index < placed ? args_[index] : parameters.all[index].fallback;
  }
  if (parameters.variadic) slots_[parameters.positional] = Py_None;

  std::uint64_t named = 0;
  for (Py_ssize_t at = 0, end = keywords_ ? PyTuple_GET_SIZE(keywords_) : 0; at < end; ++at) {
    PyObject* spelling = PyTuple_GET_ITEM(keywords_, at);
    const Parameters::Keyword* keyword = parameters.find(spelling);
    if (!keyword) return reject([&] { return "unexpected keyword argument '" + printable(spelling) + "'"; });
    const std::uint64_t bit = std::uint64_t{1} << keyword->index;
    if (keyword->index < placed || (named & bit)) {
      return reject([&] { return "multiple values for argument '" + parameters.all[keyword->index].name + "'"; });
    }
    named |= bit;
    slots_[keyword->index] = args_[count_ + at];
  }
  for (std::size_t index = placed; index < total; ++index) {
    if (!slots_[index]) return reject([&] { return "missing argument '" + parameters.all[index].name + "'"; });
  }
  return true;
}

bool Call::refuse(int index) {
  // The signature that got furthest is most likely the one that was meant.
  const auto progress = [](const Refusal& refusal) {
    return std::tuple(refusal.index, refusal.overflowed != nullptr, refusal.misfit != nullptr);
  };
  const Refusal refusal{signature_, index, loading_.overflowed, loading_.misfit};
  if (furthest_.index < 0 || progress(refusal) > progress(furthest_)) furthest_ = refusal;
  loading_.forget_refusal();
  return false;
}

PyObject* Call::default_of(int index) {
  return parameters_of(signatures_[signature_]).all[static_cast<std::size_t>(index)].fallback;
}

void Call::refuse_default(int index) {
  const auto& parameter = parameters_of(signatures_[signature_]).all[static_cast<std::size_t>(index)];
  throw_error(PyExc_TypeError,
              std::string(name_) + "(): the default of '" + parameter.name + "' is no " + parameter.annotation);
}

Ref Call::rest(int index) const {
  Ref items(checked(PyList_New(std::max<Py_ssize_t>(count_ - index, 0))));
  for (Py_ssize_t at = index; at < count_; ++at) PyList_SET_ITEM(items.get(), at - index, Py_NewRef(args_[at]));
  return items;
}

std::string Call::describe_fault() {
  std::string fault;
  if (furthest_.index < 0) {
    for (Signature& signature : signatures_) {
      if (!signature.text) continue;
      std::string own;
      match(parameters_of(signature), &own);
      if (!fault.empty() && own != fault) return "no signature takes these arguments";
      fault = own;
    }
    return fault;
  }
  const Parameters& parameters = parameters_of(signatures_[furthest_.signature]);
  const auto index = static_cast<std::size_t>(furthest_.index);
  fault = "argument '" + parameters.all[index].name + "' ";
  if (furthest_.overflowed) return fault + "is out of range for " + furthest_.overflowed;
  fault += "must be " + parameters.all[index].annotation;
  if (parameters.variadic && index == parameters.positional) {
    return furthest_.misfit ? fault + ", not " + furthest_.misfit->tp_name : fault;
  }
  match(parameters, nullptr);
  fault += std::string(", not ") + Py_TYPE(slots_[index])->tp_name;
  return furthest_.misfit ? fault + " containing " + furthest_.misfit->tp_name : fault;
}

std::string Call::describe_arguments() const {
  std::string text;
  for (Py_ssize_t at = 0, end = count_ + (keywords_ ? PyTuple_GET_SIZE(keywords_) : 0); at < end; ++at) {
    if (at > 0) text += ", ";
    if (at >= count_) text += printable(PyTuple_GET_ITEM(keywords_, at - count_)) + "=";
    text += args_[at] == Py_None ? "None" : Py_TYPE(args_[at])->tp_name;
  }
  return "(" + text + ")";
}

PyObject* Call::fail() {
  const std::string name = name_;
  std::string message = name + "(): " + describe_fault() + "\nReceived: " + describe_arguments() + "\nAccepted:";
  for (Signature& signature : signatures_) {
    if (!signature.text) continue;
    message += "\n  " + name.substr(name.rfind('.') + 1) + signature.text;
  }
  const bool overflowed = furthest_.index >= 0 && furthest_.overflowed;
  set_error(overflowed ? PyExc_OverflowError : PyExc_TypeError, message);
  return nullptr;
}

}  // namespace cwrapxx
