#include "ties.h"

#include "registry.h"

namespace cwrapxx {
namespace {

// Past this many borrowed objects in a row, the next is tied to their root. So walking a list takes constant memory.
constexpr int kLongestPath = 16;

bool is_anchor(PyObject* object) { return Py_IS_TYPE(object, registry().anchor_type); }
Ties* ties_in(PyObject* anchor) { return reinterpret_cast<Anchor*>(anchor)->ties; }

Ties* ties_among_patients(PyObject* object) {
  for (PyObject* patient : internals::patients_of(object)) {
    if (is_anchor(patient)) return ties_in(patient);
  }
  return nullptr;
}

// What a borrowed object came from, or null.
PyObject* lender_of(PyObject* object) {
  const Ties* ties = find_ties(object);
  return ties && ties->is_borrowed && !ties->owners.empty() ? ties->owners.front() : nullptr;
}

bool descends_from(PyObject* object, PyObject* ancestor) {
  while (object && object != ancestor) object = lender_of(object);
  return object != nullptr;
}

// One after another and not one inside another, so that a long chain of objects doesn't exhaust the stack.
void release(std::vector<PyObject*> references) {
  thread_local std::vector<PyObject*>* waiting = nullptr;
  if (waiting) {
    waiting->insert(waiting->end(), references.begin(), references.end());
    return;
  }
  waiting = &references;
  while (!references.empty()) {
    PyObject* last = references.back();
    references.pop_back();
    Py_DECREF(last);
  }
  waiting = nullptr;
}

void add_owner(Ties& ties, PyObject* owner) {
  if (ties_of(owner).borrowers.insert(&ties).second) ties.owners.push_back(Py_NewRef(owner));
}

std::vector<PyObject*> leave_owners(Ties& ties) {
  for (PyObject* owner : ties.owners) find_ties(owner)->borrowers.erase(&ties);
  return std::exchange(ties.owners, {});
}

void move_to_owner(Ties& ties, PyObject* owner) {
  const Ref held(Py_NewRef(owner));
  std::vector<PyObject*> former = leave_owners(ties);
  tie_to_owner(ties.object, owner);
  release(std::move(former));
}

void keep_in(Ties& keeper, PyObject* patient, Field field = {}) {
  if (patient == Py_None || root_of(patient) == keeper.object) return;
  Ties* ties = internals::is_instance(patient) ? &ties_of(patient) : find_ties(patient);
  if (!keeper.kept.emplace(field, patient).second) return;
  Py_INCREF(patient);
  if (ties) ties->keepers.insert(&keeper);
}

void stop_keeping(Ties& keeper, PyObject* patient) {
  if (Ties* ties = find_ties(patient)) ties->keepers.erase(ties->keepers.find(&keeper));
}

// A borrowed Python object may die long before its C++ object, so what owns that one does the keeping.
Ties& keeper_for(PyObject* nurse) {
  if (nurse) {
    Ties& root = ties_of(root_of(nurse));
    if (!root.is_borrowed && !root.is_loan) return root;
  }
  if (!registry().everlasting) registry().everlasting = new_lone_anchor().release();
  return *ties_in(registry().everlasting);
}

// Gives what was kept for the field, so that no destructor runs in the midst of this.
Held release_field(PyObject* nurse, Field field) {
  Held former;
  if (nurse && !find_ties(nurse)) return former;
  Ties& keeper = keeper_for(nurse);
  for (auto at = keeper.kept.lower_bound({field, nullptr}); at != keeper.kept.end() && at->first == field;) {
    former.add(at->second);
    stop_keeping(keeper, at->second);
    Py_DECREF(at->second);
    at = keeper.kept.erase(at);
  }
  return former;
}

// Adds all that was borrowed from those in the list, however indirectly.
std::set<Ties*> with_borrowers(std::vector<Ties*> waiting, const Ties* spared) {
  std::set<Ties*> found;
  while (!waiting.empty()) {
    Ties* ties = waiting.back();
    waiting.pop_back();
    if (ties == spared || !found.insert(ties).second) continue;
    waiting.insert(waiting.end(), ties->borrowers.begin(), ties->borrowers.end());
  }
  return found;
}

// The arrays and memoryviews that show memory which belongs to the root of `owner`.
std::vector<Ties*> exports_under(PyObject* owner) {
  std::vector<Ties*> found;
  const Ties* root = owner ? find_ties(root_of(owner)) : &keeper_for(nullptr);
  if (!root) return found;
  for (Ties* borrower : with_borrowers({root->borrowers.begin(), root->borrowers.end()}, nullptr)) {
    if (borrower->is_export) found.push_back(borrower);
  }
  return found;
}

// They go on keeping their owners alive, since a call that is under way may be using them.
void expire(const std::set<Ties*>& doomed) {
  for (Ties* ties : doomed) {
    ties->is_expired = true;
    if (ties->object != ties->anchor && is_living(*ties)) detach_values(ties->object);
    for (PyObject* owner : ties->owners) find_ties(owner)->borrowers.erase(ties);
  }
}

[[noreturn]] void refuse_move(PyObject* owner) {
  throw_error(PyExc_BufferError, std::string("an array or a memoryview still shows the memory of this ") +
                                     (owner ? Py_TYPE(owner)->tp_name : "static field") +
                                     ", which would move; delete it, or use a copy");
}

[[noreturn]] void refuse_change(PyObject* owner) {
  throw_error(PyExc_RuntimeError, std::string("this ") + Py_TYPE(owner)->tp_name +
                                      " can't be changed in this way while C++ is lending its parts to a callback");
}

// What lies outside the root itself is about to move, so an address no longer says which field keeps an object.
void keep_moving_fields_for_good(PyObject* root) {
  Ties* ties = find_ties(root);
  if (!ties || is_anchor(root) || ties->kept.empty()) return;
  const internals::Slot slot = internals::first_slot(root);
  const auto* begin = static_cast<const char*>(slot.value());
  const Field first{begin}, last{begin + slot.size()}, none{nullptr, SIZE_MAX};
  for (auto at = ties->kept.lower_bound({none, nullptr}); at != ties->kept.end();) {
    const auto [field, patient] = *at;
    ++at;
    if (field >= first && field < last) continue;
    keep_in(*ties, patient);
    ties->kept.erase({field, patient});
    stop_keeping(*ties, patient);
    Py_DECREF(patient);
  }
}

// `lenders` are the Python objects for one C++ object, which is `owner` or a part of it.
void invalidate_from(PyObject* owner, const std::vector<PyObject*>& lenders) {
  std::vector<Ties*> first;
  for (PyObject* lender : lenders) {
    if (const Ties* ties = find_ties(lender)) first.insert(first.end(), ties->borrowers.begin(), ties->borrowers.end());
  }
  PyObject* root = root_of(owner);
  if (const Ties* ties = find_ties(root)) {
    for (Ties* borrower : with_borrowers({ties->borrowers.begin(), ties->borrowers.end()}, nullptr)) {
      if (borrower->has_unknown_path) first.push_back(borrower);
    }
  }
  Ties* own = find_ties(owner);
  const std::set<Ties*> doomed = with_borrowers(std::move(first), own);
  for (const Ties* ties : doomed) {
    if (ties->is_export) refuse_move(owner);
    if (ties->is_walk) refuse_change(owner);
  }
  expire(doomed);
  keep_moving_fields_for_good(root);
  if (PyObject* lender = lender_of(owner); lender && find_ties(lender)->is_expired) {
    move_to_owner(*own, root);
    own->has_unknown_path = true;
  }
}

std::vector<PyObject*> wrappers_at(const void* value, PyTypeObject* type) {
  std::vector<PyObject*> found;
  internals::find_instance(value, [&](PyObject* candidate) {
    if (PyObject_TypeCheck(candidate, type)) found.push_back(candidate);
    return false;
  });
  return found;
}

}  // namespace

Ties* find_ties(PyObject* object) {
  if (is_anchor(object)) return ties_in(object);
  return internals::is_instance(object) && internals::has_patients(object) ? ties_among_patients(object) : nullptr;
}

Ties& ties_of(PyObject* object) {
  if (Ties* found = find_ties(object)) return *found;
  const Ref anchor = new_anchor(new Ties{.object = object, .anchor = nullptr});
  internals::add_patient(object, anchor.get());
  if (PyObject_IS_GC(object) && !PyObject_GC_IsTracked(object)) PyObject_GC_Track(object);
  return *ties_in(anchor.get());
}

Ref new_lone_anchor() {
  Ref anchor = new_anchor(new Ties{.object = nullptr, .anchor = nullptr});
  ties_in(anchor.get())->object = anchor.get();
  return anchor;
}

// `gc.get_objects()` can keep an anchor after its object has gone, so the object is not read until it is found.
bool is_living(const Ties& ties) {
  return ties.object == ties.anchor || (ties_among_patients(ties.object) == &ties && Py_REFCNT(ties.object) > 0);
}

void free_anchor(PyObject* anchor) {
  PyObject_GC_UnTrack(anchor);
  const std::unique_ptr<Ties> ties(ties_in(anchor));
  PyTypeObject* type = Py_TYPE(anchor);
  PyObject_GC_Del(anchor);
  Py_DECREF(type);
  if (!ties) return;
  registry().condemned.erase(ties.get());
  std::vector<PyObject*> owners = leave_owners(*ties);
  release_kept(*ties);
  release(std::move(owners));
}

void release_kept(Ties& ties) {
  std::vector<PyObject*> patients;
  for (const auto& [field, patient] : std::exchange(ties.kept, {})) {
    stop_keeping(ties, patient);
    patients.push_back(patient);
  }
  if (ties.results) patients.push_back(ties.results.release());
  release(std::move(patients));
}

PyObject* root_of(PyObject* object) {
  while (PyObject* lender = lender_of(object)) object = lender;
  return object;
}

void tie_to_owner(PyObject* borrowed, PyObject* owner) {
  int length = 0;
  for (PyObject* lender = owner; (lender = lender_of(lender));) ++length;
  Ties& ties = ties_of(borrowed);
  ties.has_unknown_path = ties.has_unknown_path || length >= kLongestPath;
  add_owner(ties, length >= kLongestPath ? root_of(owner) : owner);
}

void confirm_owner(PyObject* borrowed, PyObject* owner) {
  if (descends_from(owner, borrowed) || lender_of(borrowed) == owner) return;
  Ties& ties = ties_of(borrowed);
  const bool has_owner = lender_of(borrowed) && !is_lent(borrowed);
  if (!has_owner && !is_lent(owner)) {
    move_to_owner(ties, owner);
  } else if (root_of(borrowed) == root_of(owner)) {
    ties.has_unknown_path = true;
  }
}

void stop_borrowing(PyObject* object) {
  Ties& ties = ties_of(object);
  const Ref root(Py_NewRef(root_of(object)));
  std::vector<PyObject*> former = leave_owners(ties);
  ties.is_borrowed = false;
  // What it kept alive as a borrowed object hangs on its old root.
  if (!ties_of(root.get()).kept.empty()) keep_alive(object, root.get());
  release(std::move(former));
}

void keep_alive(PyObject* nurse, PyObject* patient) {
  if (nurse != Py_None) keep_in(keeper_for(nurse), patient);
}

void keep_alive(PyObject* nurse, const Held& held) {
  held.for_each([nurse](PyObject* patient) { keep_alive(nurse, patient); });
}

void replace_kept(PyObject* nurse, Field field, const Held& held) {
  const Held former = release_field(nurse, field);
  held.for_each([&](PyObject* patient) { keep_in(keeper_for(nurse), patient, field); });
  // An array may still show what the field pointed to.
  for (Ties* view : exports_under(nurse)) keep_in_view(view->object, former);
}

void depend_on(PyObject* view, PyObject* owner) {
  if (view == Py_None || owner == Py_None || view == owner) return;
  // An object that Python had before this call has ties of its own, which may lead back to it.
  const bool is_new = Py_REFCNT(view) == 1;
  Ties& ties = ties_of(view);
  if (!is_new || !internals::is_instance(owner)) return keep_in(ties, owner);
  if (ties.is_borrowed && !ties.owners.empty() && root_of(view) == root_of(owner)) return confirm_owner(view, owner);
  add_owner(ties, owner);
}

void depend_if_borrowed(PyObject* result, PyObject* owner) {
  const Ties* ties = find_ties(result);
  if (ties && ties->is_borrowed && Py_REFCNT(result) == 1) depend_on(result, owner);
}

void keep_in_view(PyObject* view, const Held& held) {
  if (view != Py_None) held.for_each([view](PyObject* object) { keep_in(ties_of(view), object); });
}

void hold_what_is_kept(PyObject* source, Held& held) {
  const Ties* ties = find_ties(source);
  if (!ties || is_anchor(source)) return;
  if (!ties->is_borrowed) {
    for (PyObject* owner : ties->owners) held.add(owner);
  }
  // The root of a borrowed object keeps things for all of its parts, and only those for this part are wanted.
  const internals::Slot slot = internals::first_slot(source);
  const auto* begin = static_cast<const char*>(slot.value());
  const Ties& keeper = keeper_for(source);
  const bool wants_all = !ties->is_borrowed;
  auto at = wants_all ? keeper.kept.begin() : keeper.kept.lower_bound({{begin, 0}, nullptr});
  const auto end = wants_all ? keeper.kept.end() : keeper.kept.lower_bound({{begin + slot.size(), 0}, nullptr});
  for (; at != end; ++at) held.add(at->second);
  if (!wants_all && !keeper.kept.empty() && !keeper.kept.begin()->first.address) held.add(keeper.object);
}

void inherit_ties(PyObject* copy, PyObject* source) {
  Held held;
  hold_what_is_kept(source, held);
  keep_alive(copy, held);
  if (const Ties* ties = find_ties(source); ties && !ties->is_borrowed) {
    for (PyObject* owner : ties->owners) depend_on(copy, owner);
  }
}

void inherit_if_new(PyObject* result, PyObject* source) {
  const bool is_new = result != Py_None && Py_REFCNT(result) == 1 && find_ties(source);
  if (is_new && internals::first_slot(result).is_holding()) inherit_ties(result, source);
}

void inherit_from_owner(PyObject* copy, PyObject* owner) {
  constexpr std::size_t kMostCopied = 16;
  const Ties* ties = find_ties(root_of(owner));
  if (!ties || ties->kept.empty()) return;
  // Each of many copies would otherwise list each of many objects.
  if (ties->kept.size() > kMostCopied) return keep_alive(copy, ties->object);
  for (const auto& [field, patient] : ties->kept) keep_alive(copy, patient);
}

void invalidate(PyObject* owner) {
  if (!find_ties(owner)) return;
  const internals::Slot slot = internals::first_slot(owner);
  invalidate_from(owner, wrappers_at(slot.value(), slot.type()));
}

void invalidate_inside(PyObject* owner, Located part) {
  if (!find_ties(owner)) return;
  const std::vector<PyObject*> wrappers = wrappers_at(part.value, part.info->type);
  if (!wrappers.empty()) invalidate_from(wrappers.front(), wrappers);
}

void require_unexpired(PyObject* object) {
  const Ties* ties = find_ties(object);
  if (!ties || !ties->is_expired) return;
  const std::string name = is_anchor(object) ? "iterator" : Py_TYPE(object)->tp_name;
  const char* cause = ties->is_condemned ? "it was in a cycle that the collector freed"
                      : is_lent(object)  ? "C++ lent it to a callback, which has returned. Keep a copy of it instead"
                                         : "its owner has changed since it was borrowed. Get it from the owner again";
  throw_error(PyExc_ReferenceError, "this " + name + " no longer exists: " + cause);
}

Ref borrow_from(PyObject* owner) {
  Ref anchor = new_lone_anchor();
  Ties& ties = *ties_in(anchor.get());
  ties.is_borrowed = true;
  ties.is_read_only = is_read_only(owner);
  add_owner(ties, owner);
  return anchor;
}

Ref export_from(PyObject* owner, std::span<const char> memory) {
  Ref anchor = borrow_from(owner ? owner : keeper_for(nullptr).object);
  ties_in(anchor.get())->is_export = true;
  ties_in(anchor.get())->exported = memory;
  return anchor;
}

bool is_export(PyObject* object) { return is_anchor(object) && ties_in(object)->is_export; }

void require_unexported(PyObject* owner, std::span<const char> memory) {
  for (const Ties* view : exports_under(owner)) {
    if (overlap(view->exported, memory)) refuse_move(owner);
  }
}

Ref start_walk(PyObject* owner) {
  if (owner == Py_None) return Ref();
  Ref anchor = borrow_from(owner);
  ties_in(anchor.get())->is_walk = true;
  return anchor;
}

Loan::Loan() : anchor_(new_lone_anchor()) { ties_in(anchor_.get())->is_loan = true; }

Loan::~Loan() {
  Ties& ties = *ties_in(anchor_.get());
  for (const auto& write_back : std::exchange(ties.write_backs, {})) write_back();
  if (!ties.borrowers.empty()) expire(with_borrowers({ties.borrowers.begin(), ties.borrowers.end()}, nullptr));
}

bool is_lent(PyObject* object) {
  const Ties* ties = find_ties(root_of(object));
  return ties && ties->is_loan;
}

void when_loan_ends(PyObject* lent, std::function<void()> action) {
  ties_of(root_of(lent)).write_backs.push_back(std::move(action));
}

PyObject* kept_results(PyObject* keeper) {
  Ties& ties = ties_of(keeper);
  if (!ties.results) ties.results = Ref(checked(PyDict_New()));
  return ties.results.get();
}

Ref new_keeper() { return new_lone_anchor(); }

}  // namespace cwrapxx
