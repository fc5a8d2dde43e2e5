#include "exec/fusion/kernel_text.h"

#include <algorithm>
#include <cstddef>

#include "exec/fusion/element_text.h"
#include "exec/kernels/headroom.h"
#include "interp/error_state.h"

namespace seamjit::exec::fusion {
namespace {

using interp::In;
using interp::kNpBool;
using Role = Node::Role;

// A loop this small has registers to spare for more lanes.
constexpr size_t kFewNodes = 6;
constexpr size_t kManyNodes = 40;

Kind InMemory(Kind dtype) { return dtype == kNpBool ? interp::kUint8 : dtype; }

class KernelWriter {
 public:
  KernelWriter(const FusedLoop& loop, const Variant& variant) : loop_(loop), variant_(variant) {}

  std::string Write() {
    FindSuspects();
    ReadArguments();
    // Each of its lanes stays zero for as long as every suspect is finite.
    alarm_type_ = Concat("<", RegisterBytes() / 4, " x i32>");
    alarm_ = NewVariable(alarm_type_, "zeroinitializer");
    const std::string row = NewVariable("i64", "0");
    While(row, Argument(offsetof(Tile, rows), "i64"), 1,
          [&](const std::string& index) { WriteRow(index); });
    const std::string bits = Concat("i", 8 * RegisterBytes());
    const std::string alarm =
        w_.Compute("bitcast ", alarm_type_, " ", Get(alarm_type_, alarm_), " to ", bits);
    w_.Line("ret i1 ", w_.Compute("icmp eq ", bits, " ", alarm, ", 0"));
    return w_.Finish(Concat("define dso_local zeroext i1 @", kEntrySymbol,
                            "(ptr %tile) nounwind \"min-legal-vector-width\"=\"512\""));
  }

 private:
  struct Array {
    std::string data, row_stride, stride, row;
  };

  [[nodiscard]] bool Warns(const Node& node) const {
    return node.role == Role::kOperation &&
           MayWarn(node.operation, loop_.nodes[node.operands.back()].dtype, node.dtype);
  }
  [[nodiscard]] bool ReductionWarns() const {
    return loop_.reduces() && MayWarn(loop_.outputs[0].reduction, loop_.arrays[0], loop_.arrays[0]);
  }
  [[nodiscard]] bool SumsFloats() const {
    return ReductionWarns() && loop_.outputs[0].reduction == "add";
  }
  [[nodiscard]] bool ReducesRows() const {
    return loop_.reduces() && variant_.StrideOf(0) == Stride::kZero;
  }

  // Only the end of each chain that keeps infinities and NaNs needs a test.
  void FindSuspects() {
    std::vector<bool> tainted(loop_.nodes.size());
    is_suspect_.resize(loop_.nodes.size());
    for (size_t i = 0; i < loop_.nodes.size(); ++i) {
      const Node& node = loop_.nodes[i];
      tainted[i] = Warns(node);
      for (size_t k = 0; k < node.operands.size() && In(node.dtype, interp::kFloats); ++k) {
        if (!tainted[node.operands[k]] || !KeepsNonFinite(node.operation, k)) continue;
        is_suspect_[node.operands[k]] = false;
        tainted[i] = true;
      }
      is_suspect_[i] = tainted[i];
    }
    if (ReductionWarns()) is_suspect_[loop_.outputs[0].node] = false;
  }

  std::string At(const std::string& base, const std::string& bytes) {
    return w_.Compute("getelementptr i8, ptr ", base, ", i64 ", bytes);
  }
  std::string Get(const std::string& type, const std::string& address) {
    return w_.Compute("load ", type, ", ptr ", address);
  }
  void Set(const std::string& type, const std::string& address, const std::string& value) {
    w_.Line("store ", type, " ", value, ", ptr ", address);
  }
  std::string Argument(size_t offset, const std::string& type) {
    return Get(type, At("%tile", Concat(offset)));
  }
  std::string NewVariable(const std::string& type, const std::string& value) {
    std::string variable = w_.Variable(type);
    Set(type, variable, value);
    return variable;
  }

  void ReadArguments() {
    length_ = variant_.fixed_length != 0 ? Concat(variant_.fixed_length)
                                         : Argument(offsetof(Tile, length), "i64");
    errors_ = Argument(offsetof(Tile, errors), "ptr");
    for (size_t i = 0; i < loop_.arrays.size(); ++i) {
      const size_t start = offsetof(Tile, arrays) + (i * sizeof(Tile::Array));
      Array array;
      array.data = Argument(start + offsetof(Tile::Array, data), "ptr");
      array.row_stride = Argument(start + offsetof(Tile::Array, row_stride), "i64");
      array.stride =
          variant_.StrideOf(i) == Stride::kAny
              ? Argument(start + offsetof(Tile::Array, stride), "i64")
              : Concat(variant_.StrideOf(i) == Stride::kUnit ? InfoOf(loop_.arrays[i]).size : 0);
      arrays_.push_back(array);
    }
    const std::string scalars = Argument(offsetof(Tile, scalars), "ptr");
    uniforms_.resize(loop_.nodes.size());
    for (size_t i = 0; i < loop_.nodes.size(); ++i) {
      const Node& node = loop_.nodes[i];
      if (node.role != Role::kScalar) continue;
      uniforms_[i] =
          Get(VectorWriter::Element(InMemory(node.dtype)), At(scalars, Concat(8 * node.number)));
    }
  }

  // Runs `body` and adds `step` to the counter, for as long as a whole step fits.
  void While(const std::string& counter, const std::string& limit, int step,
             const std::function<void(const std::string&)>& body) {
    const std::string start = w_.NewLabel();
    const std::string done = w_.NewLabel();
    const std::string last = w_.Compute("sub i64 ", limit, ", ", step);
    const auto fits = [&] { return w_.Compute("icmp sle i64 ", Get("i64", counter), ", ", last); };
    w_.BranchUnless(fits(), done);
    w_.Enter(start);
    const std::string index = Get("i64", counter);
    body(index);
    Set("i64", counter, w_.Compute("add i64 ", index, ", ", step));
    w_.BranchUnless(fits(), done);
    w_.JumpAndResume(start, done);
  }

  [[nodiscard]] std::vector<int> Widths() const {
    if (loop_.reduces_in_order() && ReducesRows()) return {1};
    if (variant_.fixed_length != 0) return {static_cast<int>(variant_.fixed_length)};
    int widest = 1;
    bool is_strided = false;
    for (const Node& node : loop_.nodes) {
      widest = std::max(widest, InfoOf(node.dtype).size);
      is_strided |= node.operation == "gather";
    }
    for (size_t i = 0; i < loop_.arrays.size(); ++i)
      is_strided |= variant_.StrideOf(i) == Stride::kAny;
    int registers = loop_.nodes.size() <= kFewNodes && ReducesRows() ? 4 : 2;
    if (loop_.nodes.size() > kManyNodes || variant_.is_precise || is_strided) registers = 1;
    const int lanes = std::min(registers * RegisterBytes() / widest, is_strided ? 8 : 64);
    const int narrow = std::max(4, lanes / 4);
    return lanes > narrow ? std::vector{lanes, narrow, 1} : std::vector{lanes, 1};
  }

  void WriteRow(const std::string& row) {
    for (Array& array : arrays_)
      array.row = At(array.data, w_.Compute("mul i64 ", row, ", ", array.row_stride));
    for (size_t i = 0; i < loop_.nodes.size(); ++i) {
      const Node& node = loop_.nodes[i];
      if (node.role != Role::kArray || variant_.StrideOf(node.number) != Stride::kZero) continue;
      uniforms_[i] = Get(VectorWriter::Element(InMemory(node.dtype)), arrays_[node.number].row);
    }
    if (variant_.saves_target) {
      const std::string row_bytes =
          w_.Compute("mul i64 ", length_, ", ", InfoOf(loop_.arrays[0]).size);
      saved_row_ =
          At(Argument(offsetof(Tile, saved), "ptr"), w_.Compute("mul i64 ", row, ", ", row_bytes));
    }
    const std::string column = NewVariable("i64", "0");
    Vector carried;  // The reduction so far, in as many lanes as the next steps have.
    int carried_lanes = 0;
    for (const int lanes : Widths()) {
      w_.lanes = lanes;
      if (ReducesRows()) {
        carried = carried_lanes == 0 ? Identity(loop_.outputs[0].reduction, loop_.arrays[0])
                                     : Fold(carried, carried_lanes, lanes);
        if (loop_.reduces_in_order()) carried.name = Get(w_.TypeOf(carried.dtype), arrays_[0].row);
        total_ = NewVariable(w_.TypeOf(carried.dtype), carried.name);
        carried_lanes = lanes;
      }
      const std::vector<Vector> uniforms = SplatUniforms();
      if (variant_.fixed_length == lanes) {
        WriteStep("0", uniforms);
      } else {
        While(column, length_, lanes,
              [&](const std::string& index) { WriteStep(index, uniforms); });
      }
      if (ReducesRows()) carried.name = Get(w_.TypeOf(carried.dtype), total_);
    }
    if (!ReducesRows()) return;
    Vector total = Fold(carried, carried_lanes, 1);
    if (ReductionWarns() && !variant_.is_precise) Suspect(total);
    total = ScaledInFastSum(total, 1 / kSumHeadroom);
    Set(w_.TypeOf(total.dtype), arrays_[0].row, total.name);
  }

  std::vector<Vector> SplatUniforms() {
    std::vector<Vector> values(loop_.nodes.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const Node& node = loop_.nodes[i];
      if (node.role == Role::kInteger) values[i] = VectorWriter::Integer(node.dtype, node.number);
      if (!uniforms_[i].empty())
        values[i] = FromMemory(w_.Splat(InMemory(node.dtype), uniforms_[i]), node.dtype);
    }
    return values;
  }

  // Combines lanes in pairs, until `to` are left.
  Vector Fold(Vector value, int from, int to) {
    while (from > to) {
      const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(from))) / 2;
      w_.lanes = half;
      Vector upper = w_.Lanes(value, from, half, half);
      if (2 * half != from) {
        std::string mask;
        for (int i = 0; i < half; ++i)
          mask += Concat(i == 0 ? "" : ", ", half + i < from ? "i1 true" : "i1 false");
        upper = w_.Select({Concat("<", mask, ">")}, upper,
                          Identity(loop_.outputs[0].reduction, value.dtype));
      }
      value = Combine(w_.Lanes(value, from, 0, half), upper);
      Report();
      from = half;
    }
    w_.lanes = to;
    return value;
  }

  Vector Combine(const Vector& total, const Vector& value) {
    const std::string& reduction = loop_.outputs[0].reduction;
    Vector result = WriteElement(w_, reduction, total.dtype, {total, value}).value;
    if (variant_.is_precise && ReductionWarns())
      NoteErrors(loop_.nodes.size(), reduction, {total, value}, result);
    return result;
  }

  Vector Scaled(const Vector& value, double factor) {
    return w_.Binary("fmul", value, VectorWriter::Real(value.dtype, factor));
  }
  Vector ScaledInFastSum(const Vector& value, double factor) {
    return SumsFloats() && !variant_.is_precise ? Scaled(value, factor) : value;
  }

  void RefuseHugeTerms(const Vector& terms) {
    const Vector huge = w_.And(w_.IsFinite(terms), w_.IsInfinite(Scaled(terms, kSumHeadroom)));
    found_.push_back({loop_.nodes.size(), {kRefused, huge}});
  }

  Vector FromMemory(const Vector& value, Kind dtype) {
    return dtype == kNpBool ? w_.Compare("ne", value, VectorWriter::Integer(value.dtype, 0))
                            : value;
  }

  std::string Address(size_t array, const std::string& column, int lane) {
    const std::string index = lane == 0 ? column : w_.Compute("add i64 ", column, ", ", lane);
    return At(arrays_[array].row, w_.Compute("mul i64 ", index, ", ", arrays_[array].stride));
  }

  Vector Load(size_t array, const std::string& column, const Vector& offsets = {}) {
    const Kind dtype = InMemory(loop_.arrays[array]);
    Vector value = {"poison", dtype};
    if (variant_.StrideOf(array) == Stride::kUnit && offsets.name.empty()) {
      value.name = Get(w_.TypeOf(dtype), Address(array, column, 0) + ", align 1");
      return FromMemory(value, loop_.arrays[array]);
    }
    const std::string element = VectorWriter::Element(dtype);
    for (int lane = 0; lane < w_.lanes; ++lane) {
      std::string address = Address(array, column, lane);
      if (!offsets.name.empty())
        address = At(address, w_.Compute("extractelement ", w_.Typed(offsets), ", i64 ", lane));
      value.name = w_.Compute("insertelement ", w_.Typed(value), ", ", element, " ",
                              Get(element, address), ", i64 ", lane);
    }
    return FromMemory(value, loop_.arrays[array]);
  }

  void Store(size_t array, const std::string& column, Vector value) {
    if (value.dtype == kNpBool) value = w_.Convert("zext", value, interp::kUint8);
    if (variant_.StrideOf(array) == Stride::kUnit) {
      return Set(w_.TypeOf(value.dtype), Address(array, column, 0) + ", align 1", value.name);
    }
    for (int lane = 0; lane < w_.lanes; ++lane) {
      const std::string element = w_.Compute("extractelement ", w_.Typed(value), ", i64 ", lane);
      Set(VectorWriter::Element(value.dtype), Address(array, column, lane), element);
    }
  }

  void Save(const std::string& column) {
    Vector old = Load(0, column);
    if (old.dtype == kNpBool) old = w_.Convert("zext", old, interp::kUint8);
    const std::string offset = w_.Compute("mul i64 ", column, ", ", InfoOf(old.dtype).size);
    Set(w_.TypeOf(old.dtype), At(saved_row_, offset) + ", align 1", old.name);
  }

  void WriteStep(const std::string& column, std::vector<Vector> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      const Node& node = loop_.nodes[i];
      if (!values[i].name.empty()) continue;
      if (node.role == Role::kArray) {
        values[i] = Load(node.number, column);
      } else if (node.operation == "gather") {
        values[i] = Load(loop_.nodes[node.operands[0]].number, column, values[node.operands[1]]);
      } else {
        values[i] = Apply(i, values);
      }
    }
    for (size_t i = 0; i < loop_.outputs.size(); ++i) {
      Vector value = values[loop_.outputs[i].node];
      if (i == 0 && SumsFloats() && variant_.is_precise) RefuseHugeTerms(value);
      if (i == 0 && ReducesRows()) {
        value = ScaledInFastSum(value, kSumHeadroom);
        Set(w_.TypeOf(value.dtype), total_,
            Combine({Get(w_.TypeOf(value.dtype), total_), value.dtype}, value).name);
        continue;
      }
      if (i == 0 && loop_.reduces()) {
        value = Combine(Load(0, column), value);
        if (ReductionWarns() && !variant_.is_precise) Suspect(ScaledInFastSum(value, kSumHeadroom));
      }
      if (variant_.saves_target) Save(column);
      Store(i, column, value);
    }
    Report();
  }

  Vector Apply(size_t index, const std::vector<Vector>& values) {
    const Node& node = loop_.nodes[index];
    std::vector<Vector> operands;
    for (const int operand : node.operands) operands.push_back(values[operand]);
    const Element element = WriteElement(w_, node.operation, node.dtype, operands);
    if (!variant_.is_precise) {
      if (is_suspect_[index]) Suspect(element.value);
      if (!element.refused.name.empty()) Alarm(w_.Convert("sext", element.refused, interp::kInt32));
      return element.value;
    }
    if (!element.refused.name.empty()) found_.push_back({index, {kRefused, element.refused}});
    if (!Warns(node)) return element.value;
    NoteErrors(index, node.operation, operands, element.value);
    for (const int operand : node.operands) {
      if (!Warns(loop_.nodes[operand]))
        found_.push_back({index, {interp::kInvalidError, IsSignallingNan(w_, values[operand])}});
    }
    return element.value;
  }

  // x - x is +0 only if x is finite.
  void Suspect(const Vector& value) { Alarm(w_.Binary("fsub", value, value)); }

  void Alarm(const Vector& bits) {
    const int count = w_.lanes * InfoOf(bits.dtype).size / 4;
    const int width = RegisterBytes() / 4;
    const Vector words = {w_.Compute("bitcast ", w_.Typed(bits), " to <", count, " x i32>"),
                          interp::kInt32};
    std::string alarm = Get(alarm_type_, alarm_);
    for (int first = 0; first < count; first += width) {
      alarm = w_.Compute("or ", alarm_type_, " ", alarm, ", ",
                         w_.Lanes(words, count, first, width).name);
    }
    Set(alarm_type_, alarm_, alarm);
  }

  void NoteErrors(size_t node, const std::string& operation, const std::vector<Vector>& operands,
                  const Vector& result) {
    for (const ErrorLanes& errors : WriteErrors(w_, operation, operands, result))
      found_.emplace_back(node, errors);
  }

  // Records the errors that have been noted, off the main path.
  void Report() {
    if (found_.empty()) return;
    Vector any = found_[0].second.lanes;
    for (size_t i = 1; i < found_.size(); ++i) any = w_.Or(any, found_[i].second.lanes);
    const std::string done = w_.NewLabel();
    w_.BranchUnless(w_.Any(any), done, false);
    for (const auto& [node, errors] : std::exchange(found_, {})) {
      const std::string bit =
          w_.Compute("select i1 ", w_.Any(errors.lanes), ", i8 ", errors.error, ", i8 0");
      const std::string address = At(errors_, Concat(node));
      Set("i8", address, w_.Compute("or i8 ", Get("i8", address), ", ", bit));
    }
    w_.Enter(done);
  }

  const FusedLoop& loop_;
  const Variant& variant_;
  VectorWriter w_;
  std::vector<bool> is_suspect_;
  std::vector<Array> arrays_;
  std::vector<std::string> uniforms_;  // By node: the one value that it has along a row.
  std::vector<std::pair<size_t, ErrorLanes>> found_;
  std::string length_, errors_, alarm_, alarm_type_, total_, saved_row_;
};

}  // namespace

std::string KernelText(const FusedLoop& loop, const Variant& variant) {
  return KernelWriter(loop, variant).Write();
}

}  // namespace seamjit::exec::fusion
