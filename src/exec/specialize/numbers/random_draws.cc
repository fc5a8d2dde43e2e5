#include "exec/specialize/numbers/random_draws.h"

#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/draw_trials.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/error_state.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

// Where an instance could come to shadow a method that the draw uses.
HeapParts PartsThatShadow(const Draw& draw) {
  if (draw.is_numpy()) return {};
  return {"dicts",           "field:random",     "field:getrandbits",
          "field:randrange", "field:_randbelow", std::string("field:") + draw.name};
}

int DrawOfCall(Tracer& t) {
  const Value& callee = *t.state.operands[0];
  if (callee.Is(Form::kMethod)) return DrawDefinedAs(callee.constant);
  if (callee.Is(Form::kConstant)) return DrawBoundAs(callee.constant);
  return callee.Is(Form::kObject) ? t.feedback().first_draw : kNone;
}

bool MayDraw(Tracer& t, int number) {
  return number != kNone && !t.Failed(Reason::kCallee) &&
         TriedResultOf(DrawNumbered(number)) != kOtherKind;
}

Id IsInDrawDomain(Tracer& t, Id word, DrawDomain domain) {
  const auto between = [&](Id value, int64_t least, int64_t most) {
    return t.And(t.Le(t.Int(least), value), t.Le(value, t.Int(most)));
  };
  // Floats with no sign are in the order of their bits, so these refuse NaNs and -0.0 too.
  const auto bits = [](double real) { return std::bit_cast<int64_t>(real); };
  switch (domain) {
    case DrawDomain::kReal:
      return t.Le(t.And(word, t.Int(INT64_MAX)), t.Int(bits(kLargestDrawReal)));
    case DrawDomain::kScale:
      return between(word, 0, bits(kLargestDrawReal));
    case DrawDomain::kPositive:
      return between(word, bits(1 / kLargestDrawReal), bits(kLargestDrawReal));
    case DrawDomain::kProbability:
      return between(word, 0, bits(1));
    default:
      return between(word, domain == DrawDomain::kCount ? 0 : -kLargestDrawInteger,
                     kLargestDrawInteger);
  }
}

class DrawCall {
 public:
  DrawCall(Tracer& t, int number) : t_(t), number_(number), draw_(DrawNumbered(number)) {}

  Ref Lower(const Arguments& arguments) {
    Refs values = arguments.values;
    if (t_.state.operands[0]->Is(Form::kMethod)) values.erase(values.begin());
    if (!Bind(values, arguments)) return nullptr;
    if (draw_.style == DrawStyle::kShuffle) return Shuffle();
    if (draw_.style == DrawStyle::kChoice && !given_[0]->Is(Form::kScalar)) return Choose();
    if (draw_.style == DrawStyle::kChoice && !draw_.is_numpy()) return nullptr;
    if (!AddParameters()) return nullptr;
    if (!IsAbsentOrNone(size_)) return Fill();
    return Number();
  }

 private:
  bool Bind(const Refs& values, Arguments arguments) {
    if (draw_.style == DrawStyle::kExtents) {
      if (!values.empty()) size_ = MakeGroup(Form::kTuple, values);
      return arguments.keywords.empty();
    }
    std::vector<std::string_view> names;
    for (const DrawParameter& parameter : draw_.parameters) names.emplace_back(parameter.name);
    if (draw_.is_numpy()) names.emplace_back("size");
    arguments.values = values;
    const std::optional<Refs> bound = arguments.Bind(names, 0);
    if (!bound) return false;
    given_ = *bound;
    if (draw_.is_numpy()) size_ = given_.back();
    given_.resize(draw_.parameters.size());
    if (draw_.style == DrawStyle::kRange && IsAbsentOrNone(given_[1]) &&
        (draw_.is_numpy() || values.size() == 1)) {
      given_[1] = std::exchange(given_[0], FromLiteral(t_, py::int_(0).ptr()));
    }
    for (size_t i = 0; i < given_.size(); ++i) {
      const std::optional<int> absent = draw_.parameters[i].absent;
      if (!given_[i] && absent) given_[i] = FromLiteral(t_, py::int_(*absent).ptr());
    }
    return std::ranges::count(given_, nullptr) == 0;
  }

  bool AddParameters() {
    for (size_t i = 0; i < given_.size(); ++i) {
      const DrawParameter& parameter = draw_.parameters[i];
      // `random` computes with the arguments themselves, in their own precision.
      Kinds allowed = Only(kInt) | Only(kInt64) | (parameter.is_integer() ? 0 : kFloats);
      allowed = draw_.is_numpy() ? allowed | Between(kInt8, kUint32) : allowed & ~kSingles;
      if (!given_[i]->IsScalar(allowed)) return false;
      words_.push_back(parameter.is_integer() ? ToInteger(t_, *given_[i], kInt64)
                                              : BitsOfReal(*given_[i]));
      t_.Guard(IsInDrawDomain(t_, words_.back(), parameter.domain), Reason::kDomain);
    }
    return !MayGiveFloat64() || AssumeIgnored(t_, kUnderflowError);
  }

  Id BitsOfReal(const Value& number) {
    const Id real = ToReal(t_, number, Type::kF64);
    if (!draw_.is_numpy() && (number.kinds & kIntegers) != 0) {
      // Python subtracts integers exactly.
      const Id is_small =
          t_.Emit(Opcode::kFloatLt, {t_.Intrinsic("fabs", {real}), t_.Float(0x1p52)});
      t_.Guard(t_.Or(is_small, HasKind(t_, number, kFloats)), Reason::kDomain);
    }
    const std::optional<double> known = t_.KnownFloat(real);
    return known ? t_.Int(std::bit_cast<int64_t>(*known))
                 : t_.Emit(Opcode::kBitcast, {real}, Type::kI64);
  }

  [[nodiscard]] bool MayGiveFloat64() const {
    return !draw_.is_numpy() && draw_.result == kFloat &&
           std::ranges::any_of(given_, [](const Ref& x) { return (x->kinds & kNumPyKinds) != 0; });
  }

  // Checks the callee, and gives the first two arguments of the runtime's functions.
  Ids CheckedCallee() {
    const Ref callee = t_.state.operands[0];
    const bool is_method = callee->Is(Form::kMethod);
    Ids arguments = {is_method ? callee->items[0]->object() : Box(t_, callee), t_.Int(number_)};
    if (!draw_.is_numpy() || callee->Is(Form::kObject)) {
      t_.Guard(CallReader(t_, is_method ? SEAMJIT_NATIVE(HasDraws) : SEAMJIT_NATIVE(IsBoundDraw),
                          arguments, PartsThatShadow(draw_)),
               Reason::kCallee);
    }
    return arguments;
  }

  void Run(const RuntimeFunction& function, const Ids& rest, HeapParts changes = {}) {
    Ids arguments = CheckedCallee();
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    changes.emplace_back("generators");
    t_.Settle();
    t_.Guard(CallWriter(t_, function, arguments, changes), Reason::kDomain);
    NoteHeapWrite(t_, false);
    t_.spec.has_numeric_work = true;
    t_.spec.gain += (draw_.is_numpy() ? 300 : 50) * t_.feedback().runs;
    // A slow path would draw again.
    t_.slow_path = nullptr;
  }

  Id One(Type type) {
    words_.resize(DrawWords().size(), t_.Int(0));
    const bool keeps_spare = std::string_view(draw_.name) == "gauss";
    Run(SEAMJIT_NATIVE(DrawOne), words_,
        keeps_spare ? HeapParts{"dicts", "field:gauss_next"} : HeapParts{});
    return t_.Emit(Opcode::kWord, {}, type, 0);
  }

  Ref Number() {
    const Kind kind = draw_.result.value_or(kOtherKind);
    const Id value = One(kind == kFloat ? Type::kF64 : Type::kI64);
    if (draw_.style == DrawStyle::kBits) return Bits(value);
    const Ref number = MakeScalar(t_, kind, value);
    if (!MayGiveFloat64()) return number;
    return WithKindFrom(t_, number, given_, [](const KindList& kinds) {
      const bool has_numpy = std::ranges::any_of(kinds, [](Kind k) { return In(k, kNumPyKinds); });
      return has_numpy ? kFloat64 : kFloat;
    });
  }

  Ref Bits(Id value) {
    const int64_t count = t_.KnownInt(words_[0]).value_or(64);
    Value bits = *(count < 64 ? MakeScalar(t_, kInt, value)
                              : MakeScalar(t_, kWideInt, t_.Resize(value, Type::kI128, false)));
    bits.bits = static_cast<int>(std::clamp<int64_t>(count, 1, 64));
    return Make(std::move(bits));
  }

  Ref Fill() {
    const std::optional<Ids> shape = ShapeArgument(t_, size_);
    if (!shape) return nullptr;
    Ref array = NewArray(t_, draw_.result == kFloat ? kFloat64 : kInt64, *shape, Layout::kC, false);
    words_.resize(DrawWords().size(), t_.Int(0));
    words_.push_back(array->object());
    Run(SEAMJIT_NATIVE(DrawMany), words_);
    return array;
  }

  Ref Choose() {
    Ref items = given_[0];
    const bool is_vector = items->Is(Form::kArray) && items->rank() == 1;
    if (!IsAbsentOrNone(size_) || (draw_.is_numpy() && !is_vector)) return nullptr;
    // Before 3.11.2, `random` asked an array for its truth.
    if (is_vector && !draw_.is_numpy() && Py_Version < 0x030B0200) return nullptr;
    if (items->Is(Form::kConstant) && PyUnicode_CheckExact(items->constant)) {
      items = FromLiteral(t_, py::tuple(Borrow(items->constant)).ptr());
    }
    const bool is_tuple = items->Is(Form::kTuple);
    const bool is_list = items->IsExactly(PyList_Type);
    const bool is_native =
        is_vector || items->Is(Form::kRange) ||
        (is_tuple && !items->items.empty() &&
         std::ranges::all_of(items->items, [](const Ref& x) { return x->Is(Form::kScalar); }));
    if (!is_native && !is_tuple && !is_list) return nullptr;
    words_ = {Length(t_, *items)};
    if (is_native) return ItemInRange(t_, items, One(Type::kI64));

    const Id owner = Box(t_, items);
    const Id offset = t_.Mul(One(Type::kI64), t_.Int(sizeof(PyObject*)));
    const Id first =
        is_list ? LoadPart(t_, owner, owner, offsets::kListItems, Type::kPtr, "ptr", {"lists"})
                : t_.Offset(t_.PointerTo(owner), t_.Int(offsets::kTupleItems));
    const Ref item = MakeObject(
        LoadPart(t_, t_.Offset(first, offset), owner, 0, Type::kObject, "ptr", {"lists"}));
    t_.GuardAfterOp(item, t_.Bool(true));
    return UnboxResult(t_, item);
  }

  Ref Shuffle() {
    if (!given_[0]->IsExactly(PyList_Type)) return nullptr;
    Run(SEAMJIT_NATIVE(DrawOrder), {given_[0]->object()}, {"lists", kListShapes});
    return FromLiteral(t_, Py_None);
  }

  Tracer& t_;
  const int number_;
  const Draw& draw_;
  Refs given_;  // By parameter.
  Ref size_;
  Ids words_;
};

}  // namespace

Ref DrawMethod(Tracer& t, const std::string& name) {
  const Ref generator = t.state.operands[0];
  if (!generator->Is(Form::kObject) || generator->maybe_unbound) return nullptr;
  PyTypeObject* type = generator->constant != nullptr
                           ? reinterpret_cast<PyTypeObject*>(generator->constant)
                           : t.feedback().Operand(0).SoleType();
  const int number = type != nullptr ? DrawNamed(type, name) : kNone;
  if (!MayDraw(t, number)) return nullptr;
  const Draw& draw = DrawNumbered(number);
  if (draw.is_numpy()) {
    ClassOf(t, 0);
  } else {
    t.Guard(CallReader(t, SEAMJIT_NATIVE(HasDraws), {generator->object(), t.Int(number)},
                       PartsThatShadow(draw)),
            Reason::kCallee);
  }
  return MakeGroup(Form::kMethod, {generator}, draw.method);
}

bool IsCallOfDraw(Tracer& t) { return MayDraw(t, DrawOfCall(t)); }

Ref CallDraw(Tracer& t, const std::vector<std::string>& keywords) {
  // This replaces pending operands.
  t.Settle();
  return DrawCall(t, DrawOfCall(t)).Lower(Arguments(t, keywords));
}

}  // namespace seamjit::exec::specialize
