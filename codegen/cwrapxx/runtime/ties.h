// Keeping objects alive, and ending the use of those that C++ is about to free.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "objects.h"

namespace cwrapxx {

// A data member that points to Python objects. Its first member has the same address, but another size.
struct Field {
  const void* address = nullptr;
  std::size_t size = 0;

  auto operator<=>(const Field&) const = default;
};

inline bool overlap(std::span<const char> first, std::span<const char> second) {
  const std::less<const char*> before;
  return before(first.data(), second.data() + second.size()) && before(second.data(), first.data() + first.size());
}

inline PyObject* unless_none(PyObject* object) { return object == Py_None ? nullptr : object; }

// `patient` lives as long as the C++ object of `nurse`, which is None, an object of a declared class, or null for a
// static one.
void keep_alive(PyObject* nurse, PyObject* patient);
void keep_alive(PyObject* nurse, const Held& held);
// The same until the field is given others.
void replace_kept(PyObject* nurse, Field field, const Held& held);

// `view` points into `owner`: it keeps it alive, and expires with what is borrowed from it.
void depend_on(PyObject* view, PyObject* owner);
// The same for a result that may point into `owner`, unless Python owns it.
void depend_if_borrowed(PyObject* result, PyObject* owner);
// These live as long as the Python object `view`.
void keep_in_view(PyObject* view, const Held& held);

// A copy of an object points to whatever its source does.
void hold_what_is_kept(PyObject* source, Held& held);
void inherit_ties(PyObject* copy, PyObject* source);
// The same for a result that C++ may have copied from `source`, if Python owns it.
void inherit_if_new(PyObject* result, PyObject* source);
// The same for a copy of a part of `owner`.
void inherit_from_owner(PyObject* copy, PyObject* owner);

// All that was borrowed from the object expires. While an array shows its memory, this raises BufferError instead.
void invalidate(PyObject* owner);
// The same for a part of `owner`, which stays valid itself.
void invalidate_inside(PyObject* owner, Located part);
void require_unexpired(PyObject* object);

// A new owner for something that is no object of a declared class, such as an iterator. It expires as one would.
Ref borrow_from(PyObject* owner);
// The same for memory that an array shows, and which therefore can't expire. A static field has no owner.
Ref export_from(PyObject* owner, std::span<const char> memory);
bool is_export(PyObject* object);
void require_unexported(PyObject* owner, std::span<const char> memory);

// While the result lives, C++ is walking through `owner` and calling Python, so invalidating it raises RuntimeError.
Ref start_walk(PyObject* owner);

// The owner of what C++ lends to a callback. What has found no other owner by the end expires.
class Loan {
 public:
  Loan();
  Loan(const Loan&) = delete;
  ~Loan();

  PyObject* owner() const { return anchor_.get(); }

 private:
  Ref anchor_;
};

bool is_lent(PyObject* object);
void when_loan_ends(PyObject* lent, std::function<void()> action);

// A dict in which the C++ object of `keeper`, or a lone anchor, keeps what Python has returned pointers into.
PyObject* kept_results(PyObject* keeper);
Ref new_keeper();

}  // namespace cwrapxx
