#include "exec/specialize/objects/strings.h"

#include <algorithm>

#include "exec/runtime/strings.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/string_layout.h"

namespace seamjit::exec::specialize {
namespace {

Ref MakeCharacter(Id code) { return Make({{.form = Form::kCharacter}, {code}}); }

Ref MadeByStringCall(Tracer& t, const RuntimeFunction& function, Ids arguments,
                     PyTypeObject* type = &PyUnicode_Type, HeapParts reads = {}) {
  const Id object = CallMaker(t, function, std::move(arguments), std::move(reads));
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kDomain);
  return MakeObject(object, reinterpret_cast<PyObject*>(type));
}

// kNone unless it is known to be one character.
Id KnownCodeOf(Tracer& t, const Value& string) {
  if (string.Is(Form::kCharacter)) return string.parts[0];
  const bool is_single = string.Is(Form::kConstant) && PyUnicode_GetLength(string.constant) == 1;
  return is_single ? t.Int(PyUnicode_READ_CHAR(string.constant, 0)) : kNone;
}

Id CodeAt(Tracer& t, const Ref& string, Id index) {
  if (const Id code = KnownCodeOf(t, *string); code != kNone) return code;
  const Id object = Box(t, string);
  if (t.Failed(Reason::kDomain)) return CallReader(t, SEAMJIT_NATIVE(CodePointAt), {object, index});
  const Id state = LoadField(t, object, offsets::kStringState, Type::kI64, "u32");
  const auto bits = [&](int64_t mask) { return t.And(state, t.Int(mask)); };
  t.Guard(t.Eq(bits(StringStateBits(7, true, false)), t.Int(StringStateBits(1, true, false))),
          Reason::kDomain);
  const Id start = t.Select(t.IsNonZero(bits(StringStateBits(0, false, true))),
                            t.Int(offsets::kAsciiData), t.Int(offsets::kOtherStringData));
  const Id data = t.Offset(t.PointerTo(object), start);
  return LoadFixed(t, t.Offset(data, index), object, 0, Type::kI64, "u8");
}

// The code is that of a shared character, unless this op has met others.
Ref StringOfCode(Tracer& t, Id code) {
  return t.Failed(Reason::kDomain) ? MadeByStringCall(t, SEAMJIT_NATIVE(StringOfCodePoint), {code})
                                   : MakeCharacter(code);
}

// Looks the answer up among those for every shared character.
Ref TestCharacter(Tracer& t, const Value& character, const std::function<bool(py::handle)>& test) {
  std::string answers;
  for (const py::handle candidate : py::handle(SharedCharacters())) {
    answers += static_cast<char>(test(candidate));
  }
  const Id table = t.Constant(py::bytes(answers).ptr());
  const Id answer = LoadFixed(t, t.Offset(t.PointerTo(table), character.parts[0]), table,
                              offsetof(PyBytesObject, ob_sval), Type::kI64, "u8");
  return MakeScalar(t, kBool, t.IsNonZero(answer));
}

Id AreEqual(Tracer& t, const Ref& a, const Ref& b) {
  const Id left = KnownCodeOf(t, *a);
  const Id right = KnownCodeOf(t, *b);
  if (left != kNone && right != kNone) return t.Eq(left, right);
  return CallReader(t, SEAMJIT_NATIVE(StringsAreEqual), {Box(t, a), Box(t, b)});
}

Ref CompareStrings(Tracer& t, const std::string& op, const Ref& a, const Ref& b) {
  const bool are_strings = IsString(*a) && IsString(*b);
  if (op == "==" || op == "!=") {
    if (!are_strings && !a->IsScalar(~kNumPyKinds) && !b->IsScalar(~kNumPyKinds)) return nullptr;
    const Id is_equal = are_strings ? AreEqual(t, a, b) : t.Bool(false);
    return MakeScalar(t, kBool, op == "==" ? is_equal : t.Not(is_equal));
  }
  if (!are_strings) return nullptr;
  Id left = KnownCodeOf(t, *a);
  Id right = KnownCodeOf(t, *b);
  if (left == kNone || right == kNone) {
    left = CallReader(t, SEAMJIT_NATIVE(OrderOfStrings), {Box(t, a), Box(t, b)});
    right = t.Int(0);
  }
  return Compare(t, op, MakeScalar(t, kInt, left), MakeScalar(t, kInt, right));
}

bool IsLiteralOfStrings(const Value& container) {
  if (container.literal == nullptr) return false;
  if (PyUnicode_CheckExact(container.literal)) return true;
  if (!PyTuple_CheckExact(container.literal) && !PyFrozenSet_CheckExact(container.literal)) {
    return false;
  }
  bool are_strings = true;
  for (const py::handle item : py::handle(container.literal)) {
    are_strings &= PyUnicode_CheckExact(item.ptr());
  }
  return are_strings;
}

Ref IsStringIn(Tracer& t, const Ref& string, const Ref& container) {
  if (string->Is(Form::kCharacter) && IsLiteralOfStrings(*container)) {
    return TestCharacter(t, *string, [&](py::handle character) {
      return PySequence_Contains(container->literal, character.ptr()) == 1;
    });
  }
  if (IsString(*container)) {
    const Ids arguments = {Box(t, container), Box(t, string)};
    return MakeScalar(t, kBool, CallReader(t, SEAMJIT_NATIVE(StringContains), arguments));
  }
  const auto is_string = [](const Ref& item) { return IsString(*item); };
  if (!container->Is(Form::kTuple) || !std::ranges::all_of(container->items, is_string)) {
    return nullptr;
  }
  Id found = t.Bool(false);
  for (const Ref& item : container->items) found = t.Or(found, AreEqual(t, string, item));
  return MakeScalar(t, kBool, found);
}

Ref SliceOfString(Tracer& t, const Ref& string, const Value& slice) {
  const auto bound = [&](size_t index, Id absent) {
    return IsAbsentOrNone(slice.items[index]) ? absent : ToIndex(t, slice.items[index], true);
  };
  const Id step = bound(2, t.Int(1));
  if (step == kNone) return nullptr;
  const Id descends = t.Lt(step, t.Int(0));
  const Id start = bound(0, t.Select(descends, t.Int(INT64_MAX), t.Int(0)));
  const Id stop = bound(1, t.Select(descends, t.Int(INT64_MIN), t.Int(INT64_MAX)));
  if (start == kNone || stop == kNone) return nullptr;
  return MadeByStringCall(t, SEAMJIT_NATIVE(SliceString), {Box(t, string), start, stop, step});
}

Ref StringArithmetic(Tracer& t, const ir::Op& op, const Ref& a, const Ref& b) {
  if (op.text == "*") {
    const Id count = ToIndex(t, IsString(*a) ? b : a, true);
    // A NumPy integer on the left has the first say.
    if (count == kNone || (!IsString(*a) && !a->IsScalar(kPythonInts))) return nullptr;
    return MadeByStringCall(t, SEAMJIT_NATIVE(RepeatString), {Box(t, IsString(*a) ? a : b), count});
  }
  if (op.text != "+" || !IsString(*a) || !IsString(*b)) return nullptr;
  const Ids parts = {Box(t, a), Box(t, b)};
  const Register local = t.frame().unit->plan.StepAt(t.frame().at).adds_into;
  const Ref replaced = local != kNone ? t.frame().registers[local] : nullptr;
  if (!replaced || !replaced->Is(Form::kObject) || replaced->object() != parts[0] ||
      t.slow_path != nullptr)
    return MadeByStringCall(t, SEAMJIT_NATIVE(ConcatenateStrings), parts);
  // Copying would make building a long string quadratic.
  t.Settle();
  t.frame().registers[local] = Dead();
  const Id grown = CallRemaker(t, SEAMJIT_NATIVE(AppendString), parts);
  Ref result = MakeObject(grown, reinterpret_cast<PyObject*>(&PyUnicode_Type));
  t.GuardAfterOp(result, t.IsNonZero(t.AddressOf(grown)));
  return result;
}

Ref Ord(Tracer& t, const Refs& values) {
  if (!IsString(*values[0])) return nullptr;
  t.Guard(t.Eq(StringLength(t, *values[0]), t.Int(1)), Reason::kShape);
  Value code = *MakeScalar(t, kInt, CodeAt(t, values[0], t.Int(0)));
  code.bits = 21;
  t.spec.has_numeric_work = true;
  return Make(std::move(code));
}

Ref Chr(Tracer& t, const Refs& values) {
  constexpr int64_t kCodePoints = 0x110000;
  const Id code = ToIndex(t, values[0], true);
  if (code == kNone) return nullptr;
  const int64_t limit = t.Failed(Reason::kDomain) ? kCodePoints : kSharedCharacters;
  t.Guard(t.Below(code, t.Int(limit)), Reason::kDomain);
  t.spec.has_numeric_work = true;
  return StringOfCode(t, code);
}

Ref ParseNumber(Tracer& t, const Arguments& arguments) {
  const bool is_parse = arguments.ArePositional(1, 2) && IsString(*arguments.values[0]) &&
                        (arguments.values.size() == 1 || arguments.values[1]->IsScalar(kIntegers));
  return is_parse ? CallPure(t, arguments) : nullptr;
}

// `result` is null for a number.
Lowering StringMethod(const char* name, PyTypeObject* result) {
  return Positional(1, 4, [name, result](Tracer& t, const Refs& values) -> Ref {
    if (t.feedback().runs == 0) return nullptr;
    t.spec.has_numeric_work = true;
    if (values.size() == 1 && values[0]->Is(Form::kCharacter) &&
        std::string_view(name).starts_with("is")) {
      return TestCharacter(t, *values[0], [&](py::handle character) {
        return character.attr(name)().ptr() == Py_True;
      });
    }
    Ids arguments = {t.Constant(AssumeClassAttribute(t, &PyUnicode_Type, name)), Box(t, values[0])};
    for (size_t i = 1; i < 4; ++i) {
      arguments.push_back(i < values.size() ? Box(t, t.state.operands[i]) : t.Zero(Type::kObject));
    }
    if (std::string_view(name).ends_with("strip") && values.size() <= 2 &&
        IsString(*values.back())) {
      arguments.resize(3);
      return MadeByStringCall(t, SEAMJIT_NATIVE(StripString), arguments);
    }
    const Ref made =
        MadeByStringCall(t, SEAMJIT_NATIVE(CallStringMethod), arguments, result, {"lists"});
    return result != nullptr ? made : UnboxResult(t, made);
  });
}

}  // namespace

bool IsString(const Value& value) {
  return value.Is(Form::kCharacter) || (value.IsExactly(PyUnicode_Type) && !value.maybe_unbound) ||
         (value.Is(Form::kConstant) && PyUnicode_CheckExact(value.constant));
}

Id StringLength(Tracer& t, const Value& string) {
  if (string.Is(Form::kCharacter)) return t.Int(1);
  if (string.Is(Form::kConstant)) return t.Int(PyUnicode_GetLength(string.constant));
  if (kStringsMayBeUnready) {
    const Id state = LoadField(t, string.object(), offsets::kStringState, Type::kI64, "u32");
    t.Guard(t.IsNonZero(t.And(state, t.Int(StringStateBits(7, false, false)))), Reason::kDomain);
  }
  return LoadField(t, string.object(), offsets::kStringLength, Type::kI64, "i64");
}

Ref CharacterAt(Tracer& t, const Ref& string, Id index) {
  t.spec.has_numeric_work = true;
  if (string->Is(Form::kCharacter)) return string;
  const Id code = CodeAt(t, string, index);
  if (t.KnownInt(code) < kSharedCharacters) return StringOfCode(t, code);
  return MadeByStringCall(t, SEAMJIT_NATIVE(StringOfCodePoint), {code});
}

Id BoxCharacter(Tracer& t, const Value& character) {
  const Id all = t.Constant(SharedCharacters());
  const Id slot = t.Offset(t.PointerTo(all), t.Mul(character.parts[0], t.Int(sizeof(PyObject*))));
  return LoadFixed(t, slot, all, offsetof(PyTupleObject, ob_item), Type::kObject);
}

Ref StringOp(Tracer& t, const ir::Op& op) {
  if (t.state.operands.size() != 2) return nullptr;
  const Ref a = t.state.operands[0];
  const Ref b = t.state.operands[1];
  if (!IsString(*a) && !IsString(*b)) return nullptr;
  Ref result;
  if (op.code == Opcode::kPyCompare) {
    result = CompareStrings(t, op.text, a, b);
  } else if (op.code == Opcode::kPyBinary || op.code == Opcode::kPyInPlace) {
    result = StringArithmetic(t, op, a, b);
  } else if (op.code == Opcode::kPyIn && IsString(*a)) {
    result = IsStringIn(t, a, b);
  } else if (op.code == Opcode::kPyGetItem && b->Is(Form::kSlice)) {
    result = SliceOfString(t, a, *b);
  }
  t.spec.has_numeric_work |= result != nullptr;
  return result;
}

void AddStringFunctions(LoweringTable& table) {
  table["ord"] = Positional(1, 1, Ord);
  table["chr"] = Positional(1, 1, Chr);
  TryFirst(table, "int", ParseNumber);
  TryFirst(table, "float", ParseNumber);
  const auto add = [&](PyTypeObject* result, std::initializer_list<const char*> names) {
    for (const char* name : names) table[std::string("str.") + name] = StringMethod(name, result);
  };
  add(&PyUnicode_Type, {"capitalize", "casefold", "center", "expandtabs", "join", "ljust", "lower",
                        "lstrip", "removeprefix", "removesuffix", "replace", "rjust", "rstrip",
                        "strip", "swapcase", "title", "upper", "zfill"});
  add(&PyList_Type, {"rsplit", "split", "splitlines"});
  add(nullptr, {"count",       "endswith",   "find",      "index",        "isalnum",   "isalpha",
                "isascii",     "isdecimal",  "isdigit",   "isidentifier", "islower",   "isnumeric",
                "isprintable", "isspace",    "istitle",   "isupper",      "partition", "rfind",
                "rindex",      "rpartition", "startswith"});
}

}  // namespace seamjit::exec::specialize
