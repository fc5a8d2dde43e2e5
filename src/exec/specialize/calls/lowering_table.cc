#include "exec/specialize/calls/lowering_table.h"

#include "exec/fusion/inner_loops.h"
#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_joining.h"
#include "exec/specialize/arrays/array_masks.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/array_ordering.h"
#include "exec/specialize/arrays/array_patterns.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/array_scans.h"
#include "exec/specialize/arrays/array_segments.h"
#include "exec/specialize/arrays/array_selection.h"
#include "exec/specialize/arrays/array_views.h"
#include "exec/specialize/arrays/linear_algebra.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/products.h"
#include "exec/specialize/arrays/reductions.h"
#include "exec/specialize/calls/builtins.h"
#include "exec/specialize/calls/foreign.h"
#include "exec/specialize/calls/intrinsics.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/integer_functions.h"
#include "exec/specialize/numbers/math_functions.h"
#include "exec/specialize/numbers/norms.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/numbers/times.h"
#include "exec/specialize/numbers/ufuncs.h"
#include "exec/specialize/objects/buffer_ops.h"
#include "exec/specialize/objects/builtin_methods.h"
#include "exec/specialize/objects/class_builtins.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/queue_ops.h"
#include "exec/specialize/objects/sequence_comparison.h"
#include "exec/specialize/objects/sequences.h"
#include "exec/specialize/objects/strings.h"
#include "exec/specialize/objects/tables.h"

namespace seamjit::exec::specialize {
namespace {

LoweringTable MakeTable() {
  LoweringTable table;
  AddBuiltins(table);
  AddMathFunctions(table);
  AddNorms(table);
  AddClassBuiltins(table);
  AddArrayCreation(table);
  AddArrayJoining(table);
  AddArrayPatterns(table);
  AddArrayReshaping(table);
  AddArraySegments(table);
  AddIntegerFunctions(table);
  AddTimes(table);
  AddArrayViews(table);
  AddArrayMath(table);
  AddProducts(table);
  AddLinearAlgebra(table);
  AddReductions(table);
  AddArrayMasks(table);
  AddArraySelection(table);
  AddArrayScans(table);
  AddArrayOrdering(table);
  // These fall back on the forms above.
  AddListMethods(table);
  AddSequenceScans(table);
  AddQueueOps(table);
  AddBufferMethods(table);
  AddTableFunctions(table);
  AddStringFunctions(table);
  return table;
}

const LoweringTable& TheLoweringTable() {
  static const LoweringTable table = MakeTable();
  return table;
}

}  // namespace

bool HasLowering(std::string_view name) { return TheLoweringTable().contains(name); }

std::vector<std::string> LoweringNames() {
  std::vector<std::string> names;
  for (const auto& [name, lowering] : TheLoweringTable()) names.emplace_back(name);
  return names;
}

Lowering Positional(size_t least, size_t most, std::function<Ref(Tracer&, const Refs&)> lower) {
  return [=](Tracer& t, const Arguments& arguments) {
    return arguments.ArePositional(least, most) ? lower(t, arguments.values) : nullptr;
  };
}

Ref CallPure(Tracer& t, const Arguments& arguments) {
  const std::optional<ValueType> seen = t.feedback().ResultType();
  if (!seen || !arguments.keywords.empty()) return nullptr;
  const Ids objects = BoxOperands(t);
  const Id result = t.Emit(Opcode::kRunPure, objects, Type::kVoid, std::ssize(objects) - 1);
  t.Guard(t.IsNonZero(t.AddressOf(result)), Reason::kDomain);
  t.spec.has_numeric_work = true;
  return Unbox(t, MakeObject(result), *seen);
}

Ref CallBuiltin(Tracer& t, const std::vector<std::string>& keywords) {
  const LoweringTable& table = TheLoweringTable();
  RecogniseBoundMethod(t);
  const Ref callee = t.state.operands[0];
  if (!callee->Is(Form::kConstant) && !callee->Is(Form::kMethod)) return nullptr;
  const std::string name = callee->Is(Form::kMethod)
                               ? NameOfMethod(*callee)
                               : std::string(NameOfCallable(callee->constant));
  const Arguments arguments(t, keywords);
  if (const auto found = table.find(name); found != table.end()) return found->second(t, arguments);
  if (callee->Is(Form::kConstant) && fusion::IsScalarSpecialFunction(callee->constant)) {
    return CallSpecialFunction(t, reinterpret_cast<PyUFuncObject*>(callee->constant), arguments);
  }
  if (const auto intrinsic = IntrinsicOf(callee->constant))
    return CallIntrinsic(t, *intrinsic, arguments.values);
  if (const ForeignFunction* foreign = ForeignFunction::Of(callee->constant)) {
    return CallForeign(t, *foreign, arguments);
  }
  if (name.starts_with("cmath.") && std::ranges::all_of(arguments.values, [](const Ref& value) {
        return value->IsScalar(kNumbers);
      }))
    return CallPure(t, arguments);
  if (name.starts_with("math.")) return CallOtherMathFunction(t, arguments);
  if (name.starts_with("numpy.") && PyObject_TypeCheck(callee->constant, &PyUFunc_Type) != 0) {
    return CallUfunc(t, reinterpret_cast<PyUFuncObject*>(callee->constant), arguments);
  }
  return nullptr;
}

}  // namespace seamjit::exec::specialize
