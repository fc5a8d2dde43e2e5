#include "exec/specialize/objects/buffer_ops.h"

#include "exec/runtime/buffers.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec::specialize {
namespace {

// An array's type code is not part of its Python type, so the code branches on it. It never
// changes.
class BufferFormat {
 public:
  BufferFormat(Tracer& t, const Value& buffer)
      : t_(t), buffer_(buffer), code_(t.Int('B')), size_(t.Int(1)) {
    if (buffer.IsExactly(PyBytes_Type) || buffer.IsExactly(PyByteArray_Type)) return;
    const Id owner = buffer.object();
    const Id format = LoadField(t, owner, offsetof(TypedArrayObject, format), Type::kPtr);
    code_ = LoadFixed(t, format, owner, offsetof(TypedArrayFormat, code), Type::kI64, "u8");
    size_ = LoadFixed(t, format, owner, offsetof(TypedArrayFormat, item_size), Type::kI64, "i32");
    Id is_other = t.Or(Has('u'), Has('w'));
    if (PY_VERSION_HEX >= 0x030F0000) is_other = t.Or(is_other, t.Or(Has('e'), Has('Z')));
    t.Guard(t.Not(is_other), Reason::kDomain);
  }

  [[nodiscard]] Id IsReal() const { return t_.Or(Has('d'), Has('f')); }
  [[nodiscard]] Id IsSigned() const { return t_.Le(t_.Int('a'), code_); }

  // Whether an integer element can hold the value.
  [[nodiscard]] Id Holds(Id value) const {
    const Id is_in_signed_range = t_.Eq(SignExtended(value), value);
    const Id is_in_unsigned_range =
        t_.And(t_.Le(t_.Int(0), value), t_.Eq(Extended(value, Opcode::kUintShr), value));
    return t_.Select(IsSigned(), is_in_signed_range, is_in_unsigned_range);
  }

  [[nodiscard]] Ref LoadInteger(Id index) const {
    const Id raw = ForEachWidth([&](const char* element, int size) {
      return Ids{Load(index, size, Type::kI64, element)};
    })[0];
    if (t_.KnownInt(size_)) {
      Value byte = *MakeScalar(t_, kInt, raw);
      byte.bits = 8;
      return Make(std::move(byte));
    }
    t_.Guard(t_.Or(IsSigned(), t_.Le(t_.Int(0), raw)), Reason::kDomain);
    return MakeScalar(t_, kInt, t_.Select(IsSigned(), SignExtended(raw), raw));
  }

  [[nodiscard]] Ref LoadReal(Id index) const {
    const Ids real = t_.If(
        Has('d'), [&] { return Ids{Load(index, 8, Type::kF64, "f64")}; },
        [&] { return Ids{t_.ResizeFloat(Load(index, 4, Type::kF32, "f32"), Type::kF64)}; });
    return MakeScalar(t_, kFloat, real[0]);
  }

  // Either value may be kNone, where the format is known to be of the other sort.
  void Store(Id index, Id integer, Id real) const {
    const auto store_integer = [&] {
      return ForEachWidth(
          [&](const char* element, int size) { return Put(index, size, integer, element); });
    };
    const auto store_real = [&] {
      return t_.If(
          Has('d'), [&] { return Put(index, 8, real, "f64"); },
          [&] { return Put(index, 4, t_.ResizeFloat(real, Type::kF32), "f32"); });
    };
    t_.If(integer == kNone ? t_.Bool(true) : IsReal(), store_real, store_integer);
  }

 private:
  [[nodiscard]] Id Has(char code) const { return t_.Eq(code_, t_.Int(code)); }
  [[nodiscard]] Id SignExtended(Id value) const { return Extended(value, Opcode::kIntShr); }
  [[nodiscard]] Id Extended(Id value, Opcode shift) const {
    const Id spare = t_.Sub(t_.Int(64), t_.Mul(size_, t_.Int(8)));
    return t_.Emit(shift, {t_.Emit(Opcode::kIntShl, {value, spare}), spare});
  }

  Ids ForEachWidth(const std::function<Ids(const char*, int)>& access, size_t first = 0) const {
    static constexpr std::array<std::pair<const char*, int>, 4> kWidths = {
        {{"i64", 8}, {"u32", 4}, {"u16", 2}, {"u8", 1}}};
    const auto here = [&] { return access(kWidths[first].first, kWidths[first].second); };
    if (first + 1 == kWidths.size()) return here();
    return t_.If(t_.Eq(size_, t_.Int(kWidths[first].second)), here,
                 [&] { return ForEachWidth(access, first + 1); });
  }

  [[nodiscard]] Id Address(Id index, int size) const {
    const Id owner = buffer_.object();
    const int64_t field = buffer_.IsExactly(PyByteArray_Type)
                              ? offsetof(PyByteArrayObject, ob_start)
                              : offsetof(TypedArrayObject, data);
    const Id data = buffer_.IsExactly(PyBytes_Type)
                        ? t_.Offset(t_.PointerTo(owner), t_.Int(offsetof(PyBytesObject, ob_sval)))
                        : LoadPart(t_, owner, owner, field, Type::kPtr, "ptr", {"buffers"});
    return t_.Offset(data, t_.Mul(index, t_.Int(size)));
  }

  [[nodiscard]] Id Load(Id index, int size, Type type, const char* element) const {
    return t_.Emit(Opcode::kArrayLoad, {Address(index, size), buffer_.object()}, type, 0, element);
  }

  Ids Put(Id index, int size, Id value, const char* element) const {
    t_.Emit(Opcode::kArrayStore, {Address(index, size), buffer_.object(), value}, Type::kVoid, 0,
            element);
    return {};
  }

  Tracer& t_;
  const Value& buffer_;
  Id code_;
  Id size_;
};

// Checks the value, settles, and stores it at the index that `make_room` gives.
Ref StoreInBuffer(Tracer& t, const Value& buffer, const Ref& value,
                  const std::function<Id()>& make_room) {
  constexpr Kinds kIndices = kIntegers & ~Only(kNpBool);
  const bool takes_reals = !buffer.IsExactly(PyByteArray_Type);
  if (!value->IsScalar(takes_reals ? kIndices | kFloats : kIndices)) return nullptr;
  const BufferFormat format(t, buffer);
  Id integer = kNone;
  Id fits = format.IsReal();
  if (value->IsScalar(kIndices)) {
    integer = ToIndex(t, value, true);
    fits = t.Or(fits, format.Holds(integer));
  }
  t.Guard(fits, Reason::kDomain);
  const Id real = ToReal(t, *value, Type::kF64);
  t.Settle();
  format.Store(make_room(), integer, real);
  t.NoteEffect();
  t.spec.has_numeric_work = true;
  return FromLiteral(t, Py_None);
}

Ref AppendToBuffer(Tracer& t, const Refs& values) {
  const Value& buffer = *values[0];
  if (SequenceTypeOf(buffer) == nullptr) return nullptr;
  return StoreInBuffer(t, buffer, values[1], [&] {
    const Id length = Length(t, buffer);
    ChangeHeap(t, SEAMJIT_NATIVE(BufferGrowByOne), {buffer.object()}, {"buffers"}, false);
    return length;
  });
}

}  // namespace

Ref BufferItem(Tracer& t, const Value& buffer, Id index, const ValueType& seen) {
  const BufferFormat format(t, buffer);
  const Id is_real = format.IsReal();
  t.spec.has_numeric_work = true;
  if (t.KnownInt(is_real)) return format.LoadInteger(index);
  if (seen == ScalarType(Only(kFloat)) || seen == ScalarType(Only(kInt))) {
    const bool wants_real = seen.kinds == Only(kFloat);
    t.Guard(wants_real ? is_real : t.Not(is_real), Reason::kType);
    return wants_real ? format.LoadReal(index) : format.LoadInteger(index);
  }
  const ValueType either = ScalarType(Only(kInt) | Only(kFloat));
  const auto parts_of = [&](const Ref& number) {
    Ids parts;
    Flatten(*WidenScalar(t, *number, either.kinds), parts);
    return parts;
  };
  const Ids parts = t.If(
      is_real, [&] { return parts_of(format.LoadReal(index)); },
      [&] { return parts_of(format.LoadInteger(index)); });
  size_t next = 0;
  return Assemble(t, either, [&](Type) { return parts[next++]; });
}

Ref SetBufferItem(Tracer& t, const Value& buffer, Id index, const Ref& value) {
  return StoreInBuffer(t, buffer, value, [&] { return index; });
}

void AddBufferMethods(LoweringTable& table) {
  table["bytearray.append"] = table["array.array.append"] = Positional(2, 2, AppendToBuffer);
}

}  // namespace seamjit::exec::specialize
