// The collector clears the objects of a dead cycle in any order, but a C++ destructor or thread may still call the
// Python functions that its object holds. So an object that is found dead is first condemned: it stops showing what it
// holds, which then survives the collection whole. If that keeps the object itself alive, it is destroyed afterwards.
#include "collector.h"

#include "errors.h"
#include "registry.h"

namespace cwrapxx {
namespace {

void visit_values(const Ties& ties, Visitor& visitor) {
  for (const auto& callback : ties.callbacks) {
    if (const auto shared = callback.lock()) {
      visitor.visit_shared(shared.get(), std::get_deleter<SharedObject>(shared), shared.use_count() - 1);
    }
  }
  for (const internals::Slot& slot : internals::slots_of(ties.object)) {
    const auto found = registry().classes_by_type.find(slot.type());
    if (slot.is_holding() && found != registry().classes_by_type.end()) {
      visitor.visit_object(*found->second, slot.value());
    }
  }
}

bool is_shared_with_cpp(PyObject* object) {
  for (const internals::Slot& slot : internals::slots_of(object)) {
    if (slot.is_holding() && slot.has_shared_holder() && slot.shared_holder().use_count() > 1) return true;
  }
  return false;
}

// Whether what the C++ object holds lives and dies with the Python object.
bool shows_contents(const Ties& ties) {
  if (ties.object == ties.anchor || ties.is_condemned || ties.running_calls > 0) return false;
  return is_living(ties) && !is_shared_with_cpp(ties.object);
}

void visit_contents(const Ties& ties, Visitor& visitor) {
  for (const auto& [field, patient] : ties.kept) visitor(patient);
  visitor(ties.results.get());
  visit_values(ties, visitor);
}

// Whether it holds anything that the collector could clear.
bool has_fragile_contents(const Ties& ties) {
  Visitor finder([](PyObject* object, void*) { return PyObject_GC_IsTracked(object); }, nullptr);
  visit_contents(ties, finder);
  return finder.status() != 0;
}

int visit_anchor(PyObject* anchor, visitproc visit, void* argument) {
  Visitor visitor(visit, argument);
  visitor(reinterpret_cast<PyObject*>(Py_TYPE(anchor)));
  const Ties* ties = reinterpret_cast<Anchor*>(anchor)->ties;
  if (!ties) return visitor.status();
  if (ties->is_borrowed) {
    visitor(ties->owners);
  } else if (shows_contents(*ties)) {
    visitor(ties->owners);
    visit_contents(*ties, visitor);
  }
  return visitor.status();
}

void sweep_bequests() {
  std::list<Bequest> ended;
  auto& bequests = registry().bequests;
  for (auto at = bequests.begin(); at != bequests.end();) {
    const auto current = at++;
    if (current->heir.expired()) ended.splice(ended.end(), bequests, current);
  }
  registry().bequests_when_swept = bequests.size();
}

// A finalizer runs once for each anchor, so an object that has been revived gets a new one.
void pardon(Ties& ties) {
  ties.is_condemned = false;
  PyObject* former = ties.anchor;
  Ref anchor = new_anchor(&ties);
  reinterpret_cast<Anchor*>(former)->ties = nullptr;
  for (PyObject*& patient : internals::patients_of(ties.object)) {
    if (patient == former) patient = anchor.release();
  }
  Py_DECREF(former);
}

// The object, after all that depend on it, since their destructors may use it.
std::vector<Ref> in_order_of_destruction(Ties& last) {
  std::vector<Ref> order;
  std::set<Ties*> seen;
  std::vector<std::pair<Ties*, bool>> waiting{{&last, false}};
  while (!waiting.empty()) {
    const auto [ties, is_ready] = waiting.back();
    waiting.pop_back();
    if (is_ready) {
      order.emplace_back(Py_NewRef(ties->object));
    } else if (seen.insert(ties).second && is_living(*ties)) {
      waiting.emplace_back(ties, true);
      for (Ties* borrower : ties->borrowers) waiting.emplace_back(borrower, false);
      for (Ties* keeper : ties->keepers) waiting.emplace_back(keeper, false);
    }
  }
  return order;
}

void destroy(Ties& condemned) {
  const std::vector<Ref> order = in_order_of_destruction(condemned);
  for (const Ref& object : order) {
    const Ties& ties = *find_ties(object.get());
    const bool is_lone = ties.object == ties.anchor;
    if (ties.is_export || ties.running_calls > 0 || (!is_lone && is_shared_with_cpp(ties.object))) {
      return pardon(condemned);
    }
  }
  // All are out of Python's reach before any destructor lets another thread run.
  for (const Ref& object : order) {
    Ties& ties = *find_ties(object.get());
    ties.is_expired = ties.is_condemned = true;
    registry().condemned.erase(&ties);
    if (ties.object != ties.anchor) detach_values(ties.object);
  }
  for (const Ref& object : order) {
    Ties& ties = *find_ties(object.get());
    if (ties.object == ties.anchor) continue;
    for (internals::Slot& slot : internals::slots_of(ties.object)) {
      if (slot.is_holding()) slot.clear();
    }
    release_kept(ties);
  }
}

PyObject* after_collection(PyObject*, PyObject* arguments) try {
  if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(arguments, 0), "stop") != 0) Py_RETURN_NONE;
  for (auto& condemned = registry().condemned; !condemned.empty();) {
    Ties& ties = *condemned.extract(condemned.begin()).value();
    if (!is_living(ties)) continue;
    const bool is_revived = Py_REFCNT(ties.object) > ties.references_when_condemned;
    const Ref held(Py_NewRef(ties.object));
    if (is_revived) {
      pardon(ties);
    } else {
      destroy(ties);
    }
  }
  sweep_bequests();
  Py_RETURN_NONE;
} catch (...) {
  return raise_current();
}

void follow_collector() {
  if (std::exchange(registry().follows_collector, true)) return;
  static PyMethodDef definition = {"cwrapxx_after_collection", after_collection, METH_VARARGS, nullptr};
  const Ref callback(checked(PyCFunction_New(&definition, nullptr)));
  py::module_::import("gc").attr("callbacks").attr("append")(py::handle(callback.get()));
}

void condemn(PyObject* anchor) {
  Ties* ties = reinterpret_cast<Anchor*>(anchor)->ties;
  if (!ties || ties->is_borrowed || !shows_contents(*ties) || !has_fragile_contents(*ties)) return;
  ties->is_condemned = true;
  ties->references_when_condemned = Py_REFCNT(ties->object);
  registry().condemned.insert(ties);
}

PyTypeObject* anchor_type() {
  static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(free_anchor)},
                                {Py_tp_traverse, reinterpret_cast<void*>(visit_anchor)},
                                {Py_tp_finalize, reinterpret_cast<void*>(condemn)},
                                {0, nullptr}};
  static PyType_Spec spec = {"cwrapxx.anchor", sizeof(Anchor), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  PyTypeObject*& type = registry().anchor_type;
  if (!type) {
    type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)));
    follow_collector();
  }
  return type;
}

}  // namespace

Ref new_anchor(Ties* ties) {
  // A collection here would run Python code in the midst of a change to the ties.
  const bool was_enabled = PyGC_Disable();
  PyObject* anchor = PyType_GenericAlloc(anchor_type(), 0);
  if (was_enabled) PyGC_Enable();
  ties->anchor = checked(anchor);
  reinterpret_cast<Anchor*>(anchor)->ties = ties;
  return Ref(anchor);
}

int visit_instance(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(object));
  if (const Ties* ties = find_ties(object)) Py_VISIT(ties->anchor);
  return 0;
}

void bequeath(const Ties& ties, const std::shared_ptr<void>& heir) {
  if (!ties.holds_others()) return;
  Bequest bequest{heir, {}};
  for (PyObject* owner : ties.owners) bequest.kept.emplace_back(Py_NewRef(owner));
  for (const auto& [field, patient] : ties.kept) bequest.kept.emplace_back(Py_NewRef(patient));
  registry().bequests.push_back(std::move(bequest));
  if (registry().bequests.size() > 2 * registry().bequests_when_swept) sweep_bequests();
}

void Visitor::visit_object(const ClassInfo& info, const void* value) {
  if (!info.holds_references || !is_first_visit(value, info.type)) return;
  if (info.visit) info.visit(const_cast<void*>(value), *this);
  for (const BaseClass& base : info.bases) visit_object(*base.info, base.upcast(const_cast<void*>(value)));
}

void Visitor::visit_shared(PyObject* object, const void* identity, long owners) {
  if (owners == 1 && is_first_visit(identity, nullptr)) visit_reference(object);
}

bool Visitor::is_first_visit(const void* address, const void* kind) {
  using Visited = std::set<std::pair<const void*, const void*>>;
  if (!visited_) visited_ = std::make_shared<Visited>();
  return static_cast<Visited*>(visited_.get())->emplace(address, kind).second;
}

void keep_callback(PyObject* nurse, const std::shared_ptr<PyObject>& callback) {
  if (nurse == Py_None) return;
  auto& callbacks = ties_of(root_of(nurse)).callbacks;
  if (callbacks.size() == callbacks.capacity()) {
    std::erase_if(callbacks, [](const auto& each) { return each.expired(); });
  }
  callbacks.push_back(callback);
}

Busy::Busy(PyObject* object) : running_calls_(ties_of(root_of(object)).running_calls) { ++running_calls_; }

}  // namespace cwrapxx
