// A pattern is LLVM text in which $r is the result and $d its type, $0 to $9 are the operands, $t
// is the first operand's type and $m is its width less one.
#include "exec/codegen/value_ops.h"

#include <stdexcept>

#include "exec/codegen/abi.h"
#include "exec/codegen/heap_text.h"
#include "exec/codegen/llvm_syntax.h"
#include "exec/codegen/vector_library.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;
using ir::Type;

struct Row {
  Opcode code;
  std::string_view pattern;
};

// clang-format off
constexpr Row kPatterns[] = {
    {Opcode::kIntAdd,        "$r = add $t $0, $1"},
    {Opcode::kIntSub,        "$r = sub $t $0, $1"},
    {Opcode::kIntMul,        "$r = mul $t $0, $1"},
    {Opcode::kIntAddExact,   "$r = add nsw $t $0, $1"},
    {Opcode::kIntSubExact,   "$r = sub nsw $t $0, $1"},
    {Opcode::kIntMulExact,   "$r = mul nsw $t $0, $1"},
    {Opcode::kIntDiv,        "$r = sdiv $t $0, $1"},
    {Opcode::kIntRem,        "$r = srem $t $0, $1"},
    {Opcode::kUintDiv,       "$r = udiv $t $0, $1"},
    {Opcode::kUintRem,       "$r = urem $t $0, $1"},
    {Opcode::kIntAnd,        "$r = and $t $0, $1"},
    {Opcode::kIntOr,         "$r = or $t $0, $1"},
    {Opcode::kIntXor,        "$r = xor $t $0, $1"},
    {Opcode::kIntShl,        "$r.count = and $t $1, $m\n$r = shl $t $0, $r.count"},
    {Opcode::kIntShr,        "$r.count = and $t $1, $m\n$r = ashr $t $0, $r.count"},
    {Opcode::kUintShr,       "$r.count = and $t $1, $m\n$r = lshr $t $0, $r.count"},
    {Opcode::kIntEq,         "$r = icmp eq $t $0, $1"},
    {Opcode::kIntNe,         "$r = icmp ne $t $0, $1"},
    {Opcode::kIntLt,         "$r = icmp slt $t $0, $1"},
    {Opcode::kIntLe,         "$r = icmp sle $t $0, $1"},
    {Opcode::kUintLt,        "$r = icmp ult $t $0, $1"},
    {Opcode::kUintLe,        "$r = icmp ule $t $0, $1"},
    {Opcode::kIntToFloat,    "$r = sitofp $t $0 to $d"},
    {Opcode::kUintToFloat,   "$r = uitofp $t $0 to $d"},
    {Opcode::kFloatToInt,    "$r.raw = fptosi $t $0 to $d\n$r = freeze $d $r.raw"},
    {Opcode::kFloatAdd,      "$r = fadd $t $0, $1"},
    {Opcode::kFloatSub,      "$r = fsub $t $0, $1"},
    {Opcode::kFloatMul,      "$r = fmul $t $0, $1"},
    {Opcode::kFloatDiv,      "$r = fdiv $t $0, $1"},
    {Opcode::kFloatNeg,      "$r = fneg $t $0"},
    {Opcode::kFloatEq,       "$r = fcmp oeq $t $0, $1"},
    {Opcode::kFloatNe,       "$r = fcmp une $t $0, $1"},
    {Opcode::kFloatLt,       "$r = fcmp olt $t $0, $1"},
    {Opcode::kFloatLe,       "$r = fcmp ole $t $0, $1"},
    {Opcode::kSelect,        "$r = select i1 $0, $d $1, $d $2"},
    {Opcode::kPtrAdd,        "$r = getelementptr inbounds i8, ptr $0, i64 $1"},
    {Opcode::kKeep,          ""},
};
// clang-format on

// Never nnan or ninf, which would let LLVM remove the program's own tests.
constexpr std::string_view kInexactFlags = "reassoc contract arcp nsz ";

std::string Cast(std::string_view value, const Scalar& from, const Scalar& to) {
  return Concat(CastInstruction(from, to), " ", from.llvm, " ", value, " to ", to.llvm);
}

// Loads and stores claim no alignment, which the fields of packed records lack.
std::string Load(const ir::Op& op, std::string_view address, std::string_view suffix) {
  const Scalar element = InMemory(op.text);
  const std::string load = Concat(" = load ", element.llvm, ", ptr ", address, ", align 1", suffix);
  if (element.llvm == LlvmType(op.type)) return "$r" + load;
  const std::string widen = op.type == Type::kBool ? Concat("icmp ne ", element.llvm, " $r.raw, 0")
                                                   : Cast("$r.raw", element, InRegister(op.type));
  return Concat("$r.raw", load, "\n$r = ", widen);
}

}  // namespace

Scalar InRegister(Type type, bool is_signed) { return {LlvmType(type), BitWidth(type), is_signed}; }

Scalar InMemory(const std::string& element) {
  static constexpr std::pair<std::string_view, Scalar> kElements[] = {
      {"i8", {"i8", 8, true}},        {"u8", {"i8", 8, false}},    {"i16", {"i16", 16, true}},
      {"u16", {"i16", 16, false}},    {"i32", {"i32", 32, true}},  {"u32", {"i32", 32, false}},
      {"i64", {"i64", 64, true}},     {"u64", {"i64", 64, false}}, {"f32", {"float", 32, false}},
      {"f64", {"double", 64, false}}, {"ptr", {"ptr", 64, false}}};
  for (const auto& [name, scalar] : kElements) {
    if (name == element) return scalar;
  }
  throw std::logic_error("unknown element type " + element);
}

std::string_view CastInstruction(const Scalar& from, const Scalar& to) {
  const bool is_integer = from.llvm.starts_with('i');
  std::string_view instruction = "bitcast";
  if (from.bits > to.bits) {
    instruction = is_integer ? "trunc" : "fptrunc";
  } else if (from.bits < to.bits) {
    const std::string_view extend = from.is_signed ? "sext" : "zext";
    instruction = is_integer ? extend : "fpext";
  } else if (from.llvm != to.llvm && from.llvm == "ptr") {
    instruction = "ptrtoint";
  } else if (from.llvm != to.llvm && to.llvm == "ptr") {
    instruction = "inttoptr";
  }
  return instruction;
}

std::optional<std::string_view> PlainPattern(Opcode code) {
  for (const Row& row : kPatterns) {
    if (row.code == code) return row.pattern;
  }
  return std::nullopt;
}

std::string ExpandPattern(std::string_view pattern, const std::function<std::string(char)>& field) {
  std::string text = "  ";
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      text += field(pattern[++i]);
    } else {
      text += pattern[i];
      if (pattern[i] == '\n') text += "  ";
    }
  }
  return text + "\n";
}

ValueOps::ValueOps(const ir::Graph& graph, size_t graph_number, ModuleParts& module)
    : graph_(graph), graph_number_(graph_number), module_(module) {
  for (const ir::Op& op : graph.ops) {
    const bool is_access = op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore;
    if (is_access && op.number != 0) alias_sets_.insert(op.number);
  }
}

std::string ValueOps::Emit(ir::ValueId id) { return Expand(Pattern(graph_.ops[id]), id); }

std::string ValueOps::Pattern(const ir::Op& op) {
  if (const auto plain = PlainPattern(op.code)) {
    std::string pattern(*plain);
    if (op.code >= Opcode::kFloatAdd && op.code <= Opcode::kFloatDiv && op.number == kInexact) {
      pattern.insert(pattern.find("$t"), kInexactFlags);
    }
    return pattern;
  }
  switch (op.code) {
    case Opcode::kIntAddChecked:
      return Checked(op, "sadd");
    case Opcode::kIntSubChecked:
      return Checked(op, "ssub");
    case Opcode::kIntMulChecked:
      return Checked(op, "smul");
    case Opcode::kIntResize:
    case Opcode::kUintResize:
    case Opcode::kFloatResize:
    case Opcode::kBitcast:
      return "$r = " + Cast("$0", InRegister(OperandType(op), op.code == Opcode::kIntResize),
                            InRegister(op.type));
    case Opcode::kFloatIsFinite:
      return IsFinite(OperandType(op));
    case Opcode::kFloatIntrinsic:
      return Call(op, Concat("llvm.", op.text, ".f", BitWidth(op.type)), "");
    case Opcode::kCallMath:
      return CallMath(op);
    case Opcode::kArrayLoad:
      return Load(op, "$0", AliasSet(op));
    case Opcode::kArrayStore:
      return Store(op);
    case Opcode::kHeapLoad:
      return HeapLoad(op);
    case Opcode::kHeapRead:
    case Opcode::kHeapMake:
    case Opcode::kHeapRemake:
    case Opcode::kHeapWrite:
      return Call(op, op.text, "", op.number != 0);
    case Opcode::kIsQuiet:
      return Concat("$r.at = getelementptr i8, ptr %context, i64 ", offsetof(NativeContext, doomed),
                    "\n$r.list = load ptr, ptr $r.at", module_.Invariant(),
                    "\n$r.doomed = load ptr, ptr $r.list", module_.Accesses(Memory::kContext),
                    "\n$r = icmp eq ptr $r.doomed, null");
    case Opcode::kRetain:
      return RetainCall(module_, "$0");
    case Opcode::kRelease:
      return ReleaseCall(module_, "$0");
    default:
      throw std::logic_error(Concat(ir::NameOf(op.code), " has no machine code"));
  }
}

std::string ValueOps::Expand(std::string_view pattern, ir::ValueId id) const {
  if (pattern.empty()) return "";
  const ir::Op& op = graph_.ops[id];
  const auto field = [&](char letter) -> std::string {
    switch (letter) {
      case 'r':
        return LlvmValue(graph_, id);
      case 'd':
        return std::string(LlvmType(op.type));
      case 't':
        return std::string(LlvmType(OperandType(op)));
      case 'm':
        return Concat(BitWidth(OperandType(op)) - 1);
      default:
        return LlvmValue(graph_, op.operands.at(letter - '0'));
    }
  };
  return ExpandPattern(pattern, field);
}

std::string ValueOps::Checked(const ir::Op& op, std::string_view operation) {
  const std::string_view type = LlvmType(op.type);
  const std::string name = Concat("llvm.", operation, ".with.overflow.", type);
  module_.Declare(Concat("{", type, ", i1}"), name, Concat(type, ", ", type));
  return Concat("$r.pair = call {$t, i1} @", name, "($t $0, $t $1)\n",
                "$r = extractvalue {$t, i1} $r.pair, 0\n"
                "$r.overflows = extractvalue {$t, i1} $r.pair, 1\n"
                "$r.fits = xor i1 $r.overflows, true");
}

// This becomes a test of the bits, which leaves the float units to the loop's own arithmetic.
std::string ValueOps::IsFinite(Type type) {
  constexpr int kFiniteClasses = 0x1f8;  // Normal, subnormal and zero, of either sign.
  const std::string name = Concat("llvm.is.fpclass.f", BitWidth(type));
  module_.Declare("i1", name, Concat(LlvmType(type), ", i32"));
  return Concat("$r = call i1 @", name, "($t $0, i32 ", kFiniteClasses, ")");
}

std::string ValueOps::Call(const ir::Op& op, std::string_view name, std::string_view attributes,
                           bool takes_context) {
  std::string parameters = takes_context ? "ptr" : "";
  std::string arguments = takes_context ? "ptr %context" : "";
  for (const ir::ValueId operand : op.operands) {
    const Type type = graph_.ops[operand].type;
    const std::string parameter =
        Concat(parameters.empty() ? "" : ", ", type == Type::kBool ? "i1 zeroext" : LlvmType(type));
    parameters += parameter;
    arguments += Concat(parameter, " ", LlvmValue(graph_, operand));
  }
  module_.Declare(LlvmResultType(op.type), name, parameters, attributes);
  return Concat(op.type == Type::kVoid ? "call " : "$r = call ", LlvmResultType(op.type), " @",
                QuickForm(module_, std::string(name)), "(", arguments, ")");
}

std::string ValueOps::CallMath(const ir::Op& op) {
  const auto form = VectorFormOf(op.text);
  // Only under its other name may a function be replaced.
  if (!form || form->scalar != op.text) return Call(op, op.text, kMathAttributes);
  const std::string vector = Concat("<", form->lanes, " x ", LlvmType(op.type), ">");
  const bool is_binary = op.operands.size() == 2;
  module_.Declare(vector, form->vector, is_binary ? Concat(vector, ", ", vector) : vector,
                  "willreturn memory(none)");
  module_.KeepUnused(form->vector);
  return Concat(Call(op, form->scalar, "willreturn speculatable memory(none)"),
                R"( "vector-function-abi-variant"="_ZGV_LLVM_N)", form->lanes,
                is_binary ? "vv_" : "v_", form->scalar, "(", form->vector, ")\"");
}

std::string ValueOps::Store(const ir::Op& op) {
  const Scalar element = InMemory(op.text);
  const Scalar value = InRegister(OperandType(op, 2));
  const std::string target = Concat(", ptr $0, align 1", AliasSet(op));
  if (element.llvm == value.llvm) return Concat("store ", element.llvm, " $2", target);
  return Concat("$r.raw = ", Cast("$2", value, element), "\nstore ", element.llvm, " $r.raw",
                target);
}

std::string ValueOps::HeapLoad(const ir::Op& op) {
  std::string pattern = Concat(
      "$r.at = getelementptr inbounds i8, ptr $0, i64 ", op.number, "\n",
      Load(op, "$r.at", module_.Accesses(op.text == "f64" ? Memory::kReals : Memory::kHeap)));
  if (op.type == Type::kObject) pattern += "\n" + RetainCall(module_, "$r");
  return pattern;
}

std::string ValueOps::AliasSet(const ir::Op& op) {
  return module_.AccessesAliasSet(graph_number_, op.number, alias_sets_);
}

Type ValueOps::OperandType(const ir::Op& op, size_t index) const {
  return graph_.ops[op.operands.at(index)].type;
}

}  // namespace seamjit::exec
