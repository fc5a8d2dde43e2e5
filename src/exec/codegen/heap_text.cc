#include "exec/codegen/heap_text.h"

#include "exec/codegen/llvm_syntax.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

// An immortal object's count is negative in its low half, and is never written.
constexpr std::string_view kCountType = interp::kHasImmortals ? "i32" : "i64";

// Defines %count, for a live object that has one, and goes on in the block `counted`.
std::string CountingPrologue(ModuleParts& module, std::string_view name) {
  return Concat("define internal void @", name, "(ptr %object) alwaysinline nounwind {\n",
                "  %is_null = icmp eq ptr %object, null\n",
                "  br i1 %is_null, label %done, label %live", module.RarelyTakes(0), "\n",
                "done:\n  ret void\nlive:\n", "  %count = load ", kCountType, ", ptr %object",
                module.Accesses(Memory::kCounts), "\n",
                interp::kHasImmortals ? "  %is_immortal = icmp slt i32 %count, 0\n"
                                        "  br i1 %is_immortal, label %done, label %counted\n"
                                      : "  br label %counted\n",
                "counted:\n");
}

std::string CountingEpilogue(ModuleParts& module, int change) {
  return Concat("  %new = add ", kCountType, " %count, ", change, "\n  store ", kCountType,
                " %new, ptr %object", module.Accesses(Memory::kCounts), "\n  ret void\n}");
}

}  // namespace

std::string RetainCall(ModuleParts& module, std::string_view object) {
  module.Define("retain", CountingPrologue(module, "retain") + CountingEpilogue(module, 1));
  return Concat("call void @retain(ptr ", object, ")");
}

std::string ReleaseCall(ModuleParts& module, std::string_view object) {
  module.Declare("void", "seamjit_release_last", "ptr");
  module.Define(
      "release",
      Concat(CountingPrologue(module, "release"), "  %is_last = icmp eq ", kCountType,
             " %count, 1\n  br i1 %is_last, label %last, label %shared", module.RarelyTakes(0),
             "\nlast:\n  call void @seamjit_release_last(ptr %object)\n  ret void\nshared:\n",
             CountingEpilogue(module, -1)));
  return Concat("call void @release(ptr ", object, ")");
}

std::string QuickForm(ModuleParts& module, const std::string& name) {
  if (name != "seamjit_StoreReal") return name;
  const std::string rarely_not = module.RarelyTakes(1);
  module.Define(
      "store_real",
      Concat("define internal zeroext i1 @store_real(ptr %slot, double %value, ptr %type) "
             "alwaysinline nounwind {\n"
             "  %old = load ptr, ptr %slot",
             module.Accesses(Memory::kHeap),
             "\n"
             "  %is_full = icmp ne ptr %old, null\n"
             "  br i1 %is_full, label %full, label %replace",
             rarely_not,
             "\n"
             "full:\n"
             "  %count = load ",
             kCountType, ", ptr %old", module.Accesses(Memory::kCounts),
             "\n"
             "  %type.at = getelementptr i8, ptr %old, i64 ",
             interp::offsets::kType,
             "\n"
             "  %old.type = load ptr, ptr %type.at",
             module.Accesses(Memory::kHeap),
             "\n"
             "  %is_unshared = icmp eq ",
             kCountType,
             " %count, 1\n"
             "  %is_alike = icmp eq ptr %old.type, %type\n"
             "  %is_spare = and i1 %is_unshared, %is_alike\n"
             "  br i1 %is_spare, label %overwrite, label %replace",
             rarely_not,
             "\n"
             "overwrite:\n"
             "  %value.at = getelementptr i8, ptr %old, i64 ",
             interp::offsets::kNumber,
             "\n"
             "  store double %value, ptr %value.at",
             module.Accesses(Memory::kReals),
             "\n"
             "  ret i1 true\n"
             "replace:\n"
             "  %done = call zeroext i1 @",
             name,
             "(ptr %slot, double %value, ptr %type)\n"
             "  ret i1 %done\n}"));
  return "store_real";
}

}  // namespace seamjit::exec
