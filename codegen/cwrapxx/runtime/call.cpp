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
    bool is_mutable = false;  // Its default is.
  };
  struct Keyword {
    PyObject* spelling;  // Interned, as the keywords of nearly every call are.
    std::size_t index;
  };

  PyObject* definition;  // Code that defines a function with this signature.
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

thread_local Explanation explanation;
thread_local Explanation furthest_explanation;

// Python's own compiler reads the signature, so the kinds of parameters and the defaults mean what the stub says.
PyObject* compile_signature(const char* text) {
  const std::string source = std::string("from __future__ import annotations\ndef function") + text + ": pass";
  if (source.find("timedelta(") != source.npos && !PyDict_GetItemString(declared_types(), "timedelta")) {
    import_type("datetime", "timedelta");
  }
  return checked(Py_CompileString(source.c_str(), "<signature>", Py_file_input));
}

py::object define_function(PyObject* definition) {
  py::dict defined;
  const Ref done(checked(PyEval_EvalCode(definition, declared_types(), defined.ptr())));
  return defined["function"];
}

// Borrowed from the function, or null.
PyObject* default_in(py::handle function, const Parameters& parameters, std::size_t index, const char* name) {
  if (index >= parameters.positional) {
    PyObject* by_name = PyFunction_GetKwDefaults(function.ptr());
    return by_name ? PyDict_GetItemString(by_name, name) : nullptr;
  }
  PyObject* last = PyFunction_GetDefaults(function.ptr());
  const auto from_end = static_cast<Py_ssize_t>(parameters.positional - index);
  return last && from_end <= PyTuple_GET_SIZE(last) ? PyTuple_GET_ITEM(last, PyTuple_GET_SIZE(last) - from_end)
                                                    : nullptr;
}

bool is_mutable(PyObject* value) {
  return value && value != Py_None && !PyLong_Check(value) && !PyFloat_Check(value) && !PyUnicode_Check(value);
}

[[gnu::cold]] Parameters* read_parameters(const Signature& signature) {
  auto parameters = std::make_unique<Parameters>();
  parameters->definition = compile_signature(signature.text);
  const py::object function = define_function(parameters->definition);
  const py::object code = function.attr("__code__");
  parameters->positional = code.attr("co_argcount").cast<std::size_t>();
  parameters->variadic = (code.attr("co_flags").cast<int>() & CO_VARARGS) != 0;
  const auto positional_only = code.attr("co_posonlyargcount").cast<std::size_t>();

  py::list names(code.attr("co_varnames"));
  // Python lists `*args` after the keyword-only names.
  if (parameters->variadic) names.insert(parameters->positional, names.attr("pop")());

  for (std::size_t index = 0; index < names.size(); ++index) {
    const py::str name = names[index];
    PyObject* fallback = default_in(function, *parameters, index, std::string(name).c_str());
    const std::string annotation = py::str(function.attr("__annotations__")[name]);
    parameters->all.push_back({name, annotation, Py_XNewRef(fallback), is_mutable(fallback)});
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

std::nullopt_t Loading::explain(PyObject* error, std::string_view reason) {
  explanation = {error, std::string(reason)};
  explained = true;
  return std::nullopt;
}

const Explanation& last_explanation() { return explanation; }

Ref Call::renew_defaults() {
  const Parameters& parameters = parameters_of(signatures_[signature_]);
  py::object function;
  for (std::size_t index = 0; bound_ == slots_ && index < parameters.all.size(); ++index) {
    const auto& parameter = parameters.all[index];
    if (!parameter.is_mutable || slots_[index] != parameter.fallback) continue;
    if (!function) function = define_function(parameters.definition);
    slots_[index] = default_in(function, parameters, index, parameter.name.c_str());
  }
  return Ref(function.release().ptr());
}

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
    return std::tuple(refusal.index, refusal.explained, refusal.overflowed != nullptr, refusal.misfit != nullptr);
  };
  const Refusal refusal{signature_, index, loading_.overflowed, loading_.misfit, loading_.explained};
  if (furthest_.index < 0 || progress(refusal) > progress(furthest_)) {
    furthest_ = refusal;
    if (refusal.explained) furthest_explanation = explanation;
  }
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
  if (furthest_.explained) return fault + furthest_explanation.reason;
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
  PyObject* error = PyExc_TypeError;
  if (furthest_.index >= 0 && furthest_.overflowed) error = PyExc_OverflowError;
  if (furthest_.index >= 0 && furthest_.explained) error = furthest_explanation.error;
  set_error(error, message);
  return nullptr;
}

}  // namespace cwrapxx
