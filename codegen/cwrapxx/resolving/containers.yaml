# The members that `container` gives a class. Item and Key are its types, and CONTAINER is its C++ type.
list:
  init:
    args:
      items: {type: "list[Item]", cpp_type: CONTAINER, default: []}
    expr: std::move(items)
  methods:
    __len__:
    __repr__: &repr {expr: cwrapxx::repr_of_items(py_self)}
    __iter__:
      returns: {type: "Iterator[Item]", ownership: borrow}
    __getitem__:
      args: {index: int}
      returns: Item
      expr: self[cwrapxx::index_in(self, index)]
    __setitem__:
      args:
        index: int
        item: &item {type: Item, cpp_type: CONTAINER::value_type}
      expr: cwrapxx::assign_item(py_self, self[cwrapxx::index_in(self, index)], std::move(item))
    __delitem__:
      args: {index: int}
      expr: cwrapxx::pop_item(self, index)
      invalidates: true
    append:
      args: {item: *item}
      cpp: push_back
      invalidates: true
    extend:
      args:
        items: {type: "list[Item]", cpp_type: CONTAINER}
      expr: cwrapxx::append_items(self, std::move(items))
      invalidates: true
    insert:
      args: {index: int, item: *item}
      expr: cwrapxx::insert_item(self, index, std::move(item))
      invalidates: true
    pop:
      args:
        index: {type: int, default: -1}
      returns: Item
      expr: cwrapxx::pop_item(self, index)
      invalidates: true
    clear: {invalidates: true}

dict:
  init:
    args:
      items: {type: "dict[Key, Item]", cpp_type: CONTAINER, default: {}}
    expr: std::move(items)
  methods:
    __len__:
    __repr__: *repr
    __iter__: {returns: "Iterator[Key]", expr: cwrapxx::keys_of(self)}
    __contains__:
      args:
        key: &key {type: Key, cpp_type: CONTAINER::key_type}
      expr: self.count(key) > 0
    __getitem__:
      args: {key: *key}
      returns: Item
      expr: cwrapxx::find_entry(self, key, py_call.object(0))->second
    __setitem__:
      args:
        key: *key
        item: {type: Item, cpp_type: CONTAINER::mapped_type}
      expr: cwrapxx::assign_entry(py_self, self, std::move(key), std::move(item))
    __delitem__:
      args: {key: *key}
      expr: self.erase(cwrapxx::find_entry(self, key, py_call.object(0)))
      invalidates: true
    keys: {returns: "list[Key]", expr: cwrapxx::keys_of(self)}
    values:
      returns: {type: "list[Item]", ownership: borrow}
      expr: cwrapxx::values_of(self)
    items:
      returns: {type: "list[tuple[Key, Item]]", ownership: borrow}
      expr: self
    clear: {invalidates: true}
