// What the parts of the runtime share, and with them every other extension that cwrapxx has generated.
#pragma once

#include <list>
#include <map>
#include <set>
#include <typeindex>
#include <unordered_map>

#include "internals.h"
#include "ties.h"

namespace cwrapxx {

// How an object's life is tied to those of others. An anchor, which is a small Python object, owns it. The anchor
// either hangs on an object of a declared class, or stands alone for something else that borrows or lends.
struct Ties {
  // The field is empty for an object that is kept for good.
  using Kept = std::pair<Field, PyObject*>;

  PyObject* object;  // The object or the lone anchor. It is not owned.
  PyObject* anchor;

  std::vector<PyObject*> owners = {};  // Strong. It points into these, and came from the first.
  std::set<Ties*> borrowers = {};
  std::set<Kept> kept = {};  // Strong.
  std::multiset<Ties*> keepers = {};
  std::vector<std::weak_ptr<PyObject>> callbacks = {};  // Stored somewhere in the C++ object.
  Ref results = {};                                     // What overrides have returned pointers into.

  std::span<const char> exported = {};                  // The memory that an array or a memoryview shows.
  std::vector<std::function<void()>> write_backs = {};  // Run when a loan ends.

  int running_calls = 0;  // Those that have released the GIL.
  Py_ssize_t references_when_condemned = 0;
  bool is_borrowed = false;  // It owns no C++ object.
  bool is_read_only = false;
  bool is_loan = false;
  bool is_export = false;
  bool is_walk = false;
  bool is_expired = false;
  bool is_condemned = false;
  bool has_unknown_path = false;  // It may have come through objects that `owners` doesn't lead to.

  bool holds_others() const { return !owners.empty() || !kept.empty(); }
};

struct Anchor {
  PyObject base;
  Ties* ties;
};

// What an object kept alive, when its Python object has gone but C++ still shares it.
struct Bequest {
  std::weak_ptr<void> heir;
  std::vector<Ref> kept;
};

struct Registry {
  std::unordered_map<const PyTypeObject*, const ClassInfo*> classes_by_type;
  std::unordered_map<std::type_index, const ClassInfo*> classes_by_cpp_type;
  PyTypeObject* anchor_type = nullptr;
  PyObject* everlasting = nullptr;  // A lone anchor that keeps things for static objects.
  std::set<Ties*> condemned;
  std::list<Bequest> bequests;
  std::size_t bequests_when_swept = 0;
  bool follows_collector = false;
};

inline Registry& registry() {
  // Change the number with any change to these structs or to ClassInfo.
  static Registry& shared = py::get_or_create_shared_data<Registry>("cwrapxx.registry.2");
  return shared;
}

// objects.cpp. pybind11 calls the first two for every declared class.
void finish_instance(PyObject* object, void* holder);
void clear_value(internals::Slot slot);
void detach_values(PyObject* object);
PyObject* find_wrapper(Located object, const std::function<bool(PyObject*)>& suits);

// ties.cpp
Ties* find_ties(PyObject* object);
Ties& ties_of(PyObject* object);
Ref new_lone_anchor();
// Whether the object that the ties hang on exists, and is not being destroyed.
bool is_living(const Ties& ties);
// What owns the memory of a borrowed object, or the object itself.
PyObject* root_of(PyObject* object);
void tie_to_owner(PyObject* borrowed, PyObject* owner);
void confirm_owner(PyObject* borrowed, PyObject* owner);
void stop_borrowing(PyObject* object);
void release_kept(Ties& ties);
void free_anchor(PyObject* anchor);

// collector.cpp
Ref new_anchor(Ties* ties);
int visit_instance(PyObject* object, visitproc visit, void* argument);
void bequeath(const Ties& ties, const std::shared_ptr<void>& heir);

}  // namespace cwrapxx
