#include "exec/specialize/objects/tables.h"

#include <pybind11/eval.h>

#include <algorithm>

#include "exec/runtime/tables.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/lazy_import.h"
#include "interp/layout/table_layout.h"

namespace seamjit::exec::specialize {
namespace {

constexpr Kinds kIntegerKeys = kIntegers & ~(Only(kWideInt) | Only(kUint64));

bool MayBeKey(const Ref& key) {
  if (key->Is(Form::kTuple)) return std::ranges::all_of(key->items, MayBeKey);
  return key->Is(Form::kScalar) || key->Is(Form::kCharacter) || key->Is(Form::kConstant) ||
         key->Is(Form::kObject);
}

// One search for the key that is an operand of the current op.
class KeySearch {
 public:
  KeySearch(Tracer& t, Id table, bool is_dict, size_t key)
      : t_(t), table_(table), is_dict_(is_dict), key_(key), entry_(Find()) {}

  // Exits if CPython must search.
  [[nodiscard]] Id IsFound() const {
    const Id address = t_.AddressOf(entry_);
    t_.Guard(t_.Ne(address, t_.Int(kSearchRefused)), Reason::kDomain);
    return t_.IsNonZero(address);
  }
  [[nodiscard]] Id IsSurelyAbsent() const { return t_.Eq(t_.AddressOf(entry_), t_.Int(0)); }
  void Require(Reason reason = Reason::kDomain) const {
    t_.Guard(t_.Below(t_.Int(kSearchRefused), t_.AddressOf(entry_)), reason);
  }
  [[nodiscard]] Ref Load() const { return LoadSlot(t_, ValueSlot(), table_, {"dicts"}); }

  void RequireNoLazyImport() const {
    if (interp::LazyImportType() == nullptr) return;
    const Id value = LoadPart(t_, ValueSlot(), table_, 0, Type::kObject, "ptr", {"dicts"});
    t_.Guard(t_.Not(HasType(t_, value, interp::LazyImportType())), Reason::kUnbound);
  }
  // Exits if a change to this entry could be one to a global that the region has read already.
  void RequireNoInput() const {
    if (!is_dict_ || key()->Is(Form::kScalar) || key()->Is(Form::kTuple)) return;
    t_.Guard(CallReader(t_, SEAMJIT_NATIVE(HoldsNoInputs), {table_}, {"functions"}),
             Reason::kDomain);
  }
  // These three come after Settle.
  void Overwrite(const Ref& value) const {
    const bool is_atom =
        value->Is(Form::kScalar) || value->Is(Form::kCharacter) || value->IsExactly(PyUnicode_Type);
    Write(SEAMJIT_NATIVE(PrepareToOverwrite), {table_, t_.Bool(!is_atom)});
    StoreSlot(t_, ValueSlot(), table_, {"dicts"}, value);
  }
  // A dict takes the last operand as the value.
  void Insert() const {
    const Id key_object = Box(t_, key());
    if (is_dict_) {
      const Id value = Box(t_, t_.state.operands.back());
      Write(SEAMJIT_NATIVE(InsertIntoDict), {table_, key_object, value});
    } else {
      Write(SEAMJIT_NATIVE(InsertIntoSet), {table_, key_object});
    }
    NoteHeapWrite(t_, false);
  }
  void Remove() const {
    Write(SEAMJIT_NATIVE(RemoveTableEntry), {table_, entry_});
    NoteHeapWrite(t_);
  }

 private:
  [[nodiscard]] Ref key() const { return t_.state.operands[key_]; }
  [[nodiscard]] Id ValueSlot() const { return t_.Offset(entry_, t_.Int(offsets::kValueAfterKey)); }
  void Write(const RuntimeFunction& function, Ids arguments) const {
    t_.Guard(CallWriter(t_, function, std::move(arguments), {TablePart(is_dict_)}),
             Reason::kDomain);
  }

  [[nodiscard]] Id Find() const {
    const auto call = [&](const RuntimeFunction& function, Ids arguments) {
      arguments.insert(arguments.begin(), table_);
      return CallReader(t_, function, std::move(arguments), {TablePart(is_dict_)});
    };
    if (key()->IsScalar(kIntegerKeys)) {
      return call(SEAMJIT_NATIVE(FindIntegerKey), {key()->parts[kInteger]});
    }
    if (key()->Is(Form::kCharacter)) return call(SEAMJIT_NATIVE(FindCharacterKey), key()->parts);
    const size_t count = key()->Is(Form::kTuple) ? key()->items.size() : 0;
    if (count != 2 && count != 3) return call(SEAMJIT_NATIVE(FindObjectKey), {Box(t_, key())});
    Ids items;
    for (size_t i = 0; i < count; ++i) {
      const Ref item = key()->items[i];
      const bool is_integer = item->IsScalar(kIntegerKeys);
      items.push_back(is_integer ? item->parts[kInteger] : t_.Int(0));
      items.push_back(is_integer ? t_.Zero(Type::kObject) : Box(t_, item));
    }
    return call(count == 2 ? SEAMJIT_NATIVE(FindPairKey) : SEAMJIT_NATIVE(FindTripleKey), items);
  }

  Tracer& t_;
  Id table_;
  bool is_dict_;
  size_t key_;
  Id entry_;
};

// Like Choose, for arms that finish the op and may have effects.
Ref FinishEitherWay(Tracer& t, Id condition, const std::function<Ref()>& then,
                    const std::function<Ref()>& otherwise) {
  const Register result = t.frame().unit->plan.StepAt(t.frame().at).result;
  const auto [first, second] = t.Fork(condition);
  const State before = t.state;
  // A key that only one arm boxes must not be carried through the merge.
  Refs objects = t.state.operands;
  std::erase_if(objects, [](const Ref& operand) { return !operand->Is(Form::kObject); });
  std::vector<Branch> arms;
  for (const BlockId arm : {first, second}) {
    t.Continue({arm, before});
    Ref value = arm == first ? then() : otherwise();
    if (result != kNone) t.frame().registers[result] = std::move(value);
    t.state.operands = objects;
    if (!t.state.checkpoint) t.TakeCheckpoint(true);
    arms.push_back(t.Suspend());
  }
  Merge(t, std::move(arms));
  return result == kNone ? Dead() : std::exchange(t.frame().registers[result], {});
}

bool InheritsFrom(Tracer& t, PyTypeObject* type, PyTypeObject* base, const char* method) {
  return AssumeClassAttribute(t, type, method) == AssumeClassAttribute(t, base, method);
}

// Whether a function does nothing but return 0, as Counter.__missing__ does.
bool AlwaysReturnsZero(Tracer& t, PyObject* function) {
  if (!PyFunction_Check(function)) return false;
  const py::handle code =
      AssumeIdentity(t, FixedObject(t, function).get(), {.source = Source::kCode});
  const py::object model = py::eval("lambda self, key: 0", py::dict()).attr("__code__");
  const auto steps = [](py::handle of) {
    py::list all;
    for (const py::handle step : py::module_::import("dis").attr("get_instructions")(of)) {
      all.append(py::make_tuple(step.attr("opname"), py::repr(step.attr("argval"))));
    }
    return all;
  };
  return code.attr("co_argcount").cast<int>() == 2 &&
         code.attr("co_kwonlyargcount").cast<int>() == 0 && steps(code).equal(steps(model));
}

Ref InsertDefault(Tracer& t, const KeySearch& search, Id dict) {
  search.RequireNoInput();
  const Id made = CallMaker(t, SEAMJIT_NATIVE(NewDefaultValue), {dict}, {"dicts"});
  t.Guard(t.IsNonZero(t.AddressOf(made)), Reason::kDomain);
  t.state.operands.push_back(MakeObject(made));
  Ref result = UnboxResult(t, t.state.operands.back());
  search.Insert();
  return result;
}

Ref DictItem(Tracer& t, Id dict) {
  PyObject* on_miss = AssumeClassAttribute(t, LikelyClassOf(t, 0), "__missing__");
  const bool inserts = on_miss == AssumeClassAttribute(t, DefaultDictType(), "__missing__");
  if (inserts) t.Settle();
  const KeySearch search(t, dict, true, 1);
  const auto load = [&] { return search.Load(); };
  if (inserts) {
    return FinishEitherWay(t, search.IsFound(), load,
                           [&] { return InsertDefault(t, search, dict); });
  }
  if (on_miss != nullptr && AlwaysReturnsZero(t, on_miss)) {
    return Choose(t, search.IsFound(), load, [&] { return FromLiteral(t, py::int_(0).ptr()); });
  }
  search.Require();
  return load();
}

Ref PutLastOperand(Tracer& t, const KeySearch& search) {
  const auto overwrite = [&] {
    search.Overwrite(Ref(t.state.operands.back()));
    return Dead();
  };
  return FinishEitherWay(t, search.IsFound(), overwrite, [&] {
    search.Insert();
    return Dead();
  });
}

KeySearch SearchToChange(Tracer& t, Id table, bool is_dict) {
  t.Settle();
  const KeySearch search(t, table, is_dict, 1);
  search.RequireNoInput();
  return search;
}

// A method whose first argument is a key. In the call's operands, that is the second.
Lowering Keyed(size_t most, Ref (*lower)(Tracer&, Id table, bool has_default)) {
  return Positional(2, most, [lower](Tracer& t, const Refs& values) -> Ref {
    if (!KnowsTableLayout() || !MayBeKey(values[1]) || t.feedback().runs == 0) return nullptr;
    t.spec.has_numeric_work = true;
    return lower(t, Box(t, values[0]), values.size() == 3);
  });
}

Ref DefaultArgument(Tracer& t, bool has_default) {
  return has_default ? t.state.operands[2] : FromLiteral(t, Py_None);
}

Ref DictGet(Tracer& t, Id dict, bool has_default) {
  const KeySearch search(t, dict, true, 1);
  return Choose(
      t, search.IsFound(), [&] { return search.Load(); },
      [&] { return DefaultArgument(t, has_default); });
}

Ref DictSetDefault(Tracer& t, Id dict, bool has_default) {
  const KeySearch search = SearchToChange(t, dict, true);
  const auto insert = [&] {
    if (!has_default) t.state.operands.push_back(DefaultArgument(t, false));
    t.state.operands.back() = UnboxResult(t, t.state.operands.back());
    search.Insert();
    return t.state.operands.back();
  };
  return FinishEitherWay(t, search.IsFound(), [&] { return search.Load(); }, insert);
}

Ref DictPop(Tracer& t, Id dict, bool has_default) {
  const KeySearch search = SearchToChange(t, dict, true);
  const auto take = [&] {
    Ref value = search.Load();
    search.Remove();
    return value;
  };
  if (has_default) {
    return FinishEitherWay(t, search.IsFound(), take, [&] { return DefaultArgument(t, true); });
  }
  search.Require();
  return take();
}

Ref SetAdd(Tracer& t, Id set, bool /*has_default*/) {
  const KeySearch search = SearchToChange(t, set, false);
  const Ref none = FromLiteral(t, Py_None);
  const auto insert = [&] {
    search.Insert();
    return Ref(none);
  };
  return FinishEitherWay(t, search.IsFound(), [&] { return Ref(none); }, insert);
}

Ref SetDiscard(Tracer& t, Id set, bool /*has_default*/) {
  const KeySearch search = SearchToChange(t, set, false);
  const Ref none = FromLiteral(t, Py_None);
  const auto remove = [&] {
    search.Remove();
    return Ref(none);
  };
  return FinishEitherWay(t, search.IsFound(), remove, [&] { return Ref(none); });
}

Ref RemovePresentKey(Tracer& t, Id table, bool is_dict) {
  const KeySearch search = SearchToChange(t, table, is_dict);
  search.Require();
  search.Remove();
  return FromLiteral(t, Py_None);
}

Ref MadeObject(Tracer& t, Id object, PyTypeObject& type) {
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kResources);
  return MakeObject(object, reinterpret_cast<PyObject*>(&type));
}

Lowering EmptyTable(PyTypeObject& type) {
  return Positional(0, 0, [&type](Tracer& t, const Refs&) {
    const Id callee = t.Constant(reinterpret_cast<PyObject*>(&type));
    return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(NewEmptyTable), {callee}), type);
  });
}

Lowering DictView(const char* name, PyTypeObject& type) {
  return Positional(1, 1, [name, &type](Tracer& t, const Refs& values) {
    const Ids arguments = {t.Constant(AssumeClassAttribute(t, &PyDict_Type, name)),
                           Box(t, values[0])};
    return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(NewDictView), arguments), type);
  });
}

Ref LengthOfTable(Tracer& t, const Refs& /*values*/) {
  bool is_dict = false;
  const Id table = TableOperand(t, 1, "__len__", is_dict);
  if (table == kNone) return nullptr;
  Value length = *MakeScalar(t, kInt, TableSize(t, table, is_dict));
  length.bits = 62;
  return Make(std::move(length));
}

// What it gives can neither insert nor check for inputs, since the key is no operand.
KeySearch SearchForName(Tracer& t, PyObject* dict, const std::string& name) {
  t.state.operands.insert(t.state.operands.begin(), FromLiteral(t, Intern(t, name)));
  const KeySearch search(t, t.Constant(dict), true, 0);
  t.state.operands.erase(t.state.operands.begin());
  return search;
}

}  // namespace

std::string TablePart(bool is_dict) { return is_dict ? "dicts" : "sets"; }

Id TableOperand(Tracer& t, size_t operand, const char* method, bool& is_dict) {
  PyTypeObject* type = LikelyClassOf(t, operand);
  if (type == nullptr || !KnowsTableLayout()) return kNone;
  for (PyTypeObject* base : {&PyDict_Type, &PySet_Type, &PyFrozenSet_Type}) {
    if (PyType_IsSubtype(type, base) == 0 || !InheritsFrom(t, type, base, method)) continue;
    ClassOf(t, operand);
    is_dict = base == &PyDict_Type;
    t.spec.has_numeric_work = true;
    return Box(t, t.state.operands[operand]);
  }
  return kNone;
}

Id TableSize(Tracer& t, Id table, bool is_dict) {
  return LoadPart(t, table, table, is_dict ? offsets::kDictSize : offsets::kSetSize, Type::kI64,
                  "i64", {TablePart(is_dict)});
}

Ref TableOp(Tracer& t, const ir::Op& op) {
  const Refs& operands = t.state.operands;
  bool is_dict = false;
  Id table = kNone;
  const auto is_keyed = [&](const char* method) {
    if (!MayBeKey(operands[1]) || t.feedback().runs == 0) return false;
    table = TableOperand(t, 0, method, is_dict);
    return table != kNone && is_dict;
  };
  switch (op.code) {
    case Opcode::kPyGetItem:
      return is_keyed("__getitem__") ? DictItem(t, table) : nullptr;
    case Opcode::kPySetItem:
      return is_keyed("__setitem__") ? PutLastOperand(t, SearchToChange(t, table, true)) : nullptr;
    case Opcode::kPyDelItem:
      return is_keyed("__delitem__") ? RemovePresentKey(t, table, true) : nullptr;
    case Opcode::kPySetAttr:
      if (!operands[0]->Is(Form::kConstant) || !PyModule_CheckExact(operands[0]->constant) ||
          op.text.starts_with("__")) {
        return nullptr;
      }
      return StoreVariable(t, PyModule_GetDict(operands[0]->constant), op.text);
    case Opcode::kPyIn:
      if (MayBeKey(operands[0])) table = TableOperand(t, 1, "__contains__", is_dict);
      if (table == kNone) return nullptr;
      return MakeScalar(t, kBool, KeySearch(t, table, is_dict, 0).IsFound());
    case Opcode::kPyTruth:
      table = TableOperand(t, 0, "__len__", is_dict);
      if (table == kNone || AssumeClassAttribute(t, LikelyClassOf(t, 0), "__bool__") != nullptr) {
        return nullptr;
      }
      return MakeScalar(t, kBool, t.IsNonZero(TableSize(t, table, is_dict)));
    default:
      return nullptr;
  }
}

void AddTableFunctions(LoweringTable& table) {
  table["dict"] = EmptyTable(PyDict_Type);
  table["set"] = EmptyTable(PySet_Type);
  table["dict.get"] = Keyed(3, DictGet);
  table["dict.setdefault"] = Keyed(3, DictSetDefault);
  table["dict.pop"] = Keyed(3, DictPop);
  table["dict.keys"] = DictView("keys", PyDictKeys_Type);
  table["dict.values"] = DictView("values", PyDictValues_Type);
  table["dict.items"] = DictView("items", PyDictItems_Type);
  table["set.add"] = Keyed(2, SetAdd);
  table["set.discard"] = Keyed(2, SetDiscard);
  table["set.remove"] =
      Keyed(2, [](Tracer& t, Id set, bool) { return RemovePresentKey(t, set, false); });
  TryFirst(table, "len", Positional(1, 1, LengthOfTable));
}

Ref LoadVariable(Tracer& t, PyObject* dict, PyObject* builtins, const std::string& name) {
  if (!KnowsTableLayout() || t.feedback().runs == 0 || t.Failed(Reason::kUnbound)) return nullptr;
  const auto has_name = [&](PyObject* scope) {
    return scope != nullptr && PyDict_GetItemString(scope, name.c_str()) != nullptr;
  };
  if (!has_name(dict) && !has_name(builtins)) return nullptr;
  if (!has_name(dict)) {
    t.Guard(SearchForName(t, dict, name).IsSurelyAbsent(), Reason::kUnbound);
    dict = builtins;
  }
  const KeySearch search = SearchForName(t, dict, name);

  search.Require(Reason::kUnbound);
  search.RequireNoLazyImport();
  return search.Load();
}

Ref StoreVariable(Tracer& t, PyObject* dict, const std::string& name) {
  t.knowledge.Note(t.knowledge.stored_names, name);
  const Value& value = *t.state.operands.back();
  const bool may_delete =
      value.maybe_unbound || (value.Is(Form::kScalar) && In(kUnboundKind, value.kinds));
  if (!KnowsTableLayout() || may_delete) return nullptr;
  t.Settle();
  const KeySearch search = SearchForName(t, dict, name);

  search.Require();
  search.Overwrite(Ref(t.state.operands.back()));
  return Dead();
}

}  // namespace seamjit::exec::specialize
