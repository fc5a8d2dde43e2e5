#include "exec/codegen/lanes/undo_log.h"

#include "exec/codegen/llvm_syntax.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kLargestUndoLog = 16 << 20;
// An entry starts with the address, the lanes' bits, an element's size and the second address.
constexpr int64_t kUndoHeaderBytes = 24;

constexpr std::string_view kUndoFunction = R"(
define internal void @undo_stores(ptr %log, i64 %used, i64 %entry_bytes) noinline cold optsize {
start:
  br label %entries
entries:
  %end = phi i64 [%used, %start], [%begin, %lanes]
  %is_empty = icmp eq i64 %end, 0
  br i1 %is_empty, label %done, label %entry
entry:
  %begin = sub i64 %end, %entry_bytes
  %at = getelementptr i8, ptr %log, i64 %begin
  %address = load ptr, ptr %at, align 1
  %bits.at = getelementptr i8, ptr %at, i64 8
  %bits = load i32, ptr %bits.at, align 1
  %size.at = getelementptr i8, ptr %at, i64 12
  %short = load i32, ptr %size.at, align 1
  %size = zext i32 %short to i64
  %second.at = getelementptr i8, ptr %at, i64 16
  %second = load i64, ptr %second.at, align 1
  %first = ptrtoint ptr %address to i64
  %step = sub i64 %second, %first
  %old = getelementptr i8, ptr %at, i64 24
  br label %lanes
lanes:
  %left = phi i32 [%bits, %entry], [%rest, %next]
  %to = phi ptr [%address, %entry], [%to.next, %next]
  %from = phi ptr [%old, %entry], [%from.next, %next]
  %is_over = icmp eq i32 %left, 0
  br i1 %is_over, label %entries, label %lane
lane:
  %has_stored = trunc i32 %left to i1
  br i1 %has_stored, label %restore, label %next
restore:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  br label %next
next:
  %rest = lshr i32 %left, 1
  %to.next = getelementptr i8, ptr %to, i64 %step
  %from.next = getelementptr i8, ptr %from, i64 %size
  br label %lanes
done:
  ret void
}
)";

}  // namespace

UndoLog::UndoLog(const LaneContext& context)
    : context_(context),
      entry_bytes_(kUndoHeaderBytes + (int64_t{8} * context.plan.lanes)),
      used_(context.text.Variable("i64")) {}

std::string UndoLog::Reserve(LaneValues& first) {
  const ir::FlatLoop& loop = context_.plan.loop;
  LaneText& text = context_.text;
  context_.module.Declare("i64", "llvm.umin.i64", "i64, i64");
  context_.module.Declare("ptr", "malloc", "i64");
  const auto capped = [&](const std::string& value) {
    return text.Compute("call i64 @llvm.umin.i64(i64 ", value, ", i64 ", kLargestUndoLog, ")");
  };
  std::string total = "0";
  for (ir::ValueId id = 0; id < loop.size(); ++id) {
    if (loop[id].code != ir::Opcode::kArrayStore) continue;
    std::string bytes = Concat(entry_bytes_);
    for (const ir::InnerLoop& inner : loop.inner) {
      if (!inner.Holds(id)) continue;
      const std::string start = first.Lane(inner.first, 0);
      const std::string bound = first.Lane(inner.bound, 0);
      const std::string runs = text.Compute("icmp slt i64 ", start, ", ", bound);
      const std::string length = capped(text.Compute("sub i64 ", bound, ", ", start));
      const std::string trips = text.Compute("select i1 ", runs, ", i64 ", length, ", i64 0");
      bytes = capped(text.Compute("mul i64 ", bytes, ", ", trips));
    }
    total = text.Compute("add i64 ", total, ", ", bytes);
  }
  const std::string name = text.NewName();
  const std::string before = text.label;
  text.Line("br i1 ", text.Compute("icmp ult i64 ", total, ", ", kLargestUndoLog), ", label %",
            name, ".fits, label %", name);
  text.Start(name + ".fits");
  const std::string made = text.Compute("call ptr @malloc(i64 ", total, ")");
  const std::string is_made = text.Compute("icmp ne ptr ", made, ", null");
  text.Line("br label %", name);
  text.Start(name);
  memory_ = text.Compute("phi ptr [null, %", before, "], [", made, ", %", name, ".fits]");
  return text.Compute("phi i1 [false, %", before, "], [", is_made, ", %", name, ".fits]");
}

void UndoLog::Free() {
  context_.module.Declare("void", "free", "ptr");
  context_.text.Line("call void @free(ptr ", memory_, ")");
}

void UndoLog::Clear() { context_.text.Line("store i64 0, ptr ", used_); }

void UndoLog::Record(const ir::Op& store, const std::string& address, const std::string& second,
                     const std::string& lanes, const std::string& old) {
  LaneText& text = context_.text;
  const std::string used = text.Compute("load i64, ptr ", used_);
  const std::string entry = text.Compute("getelementptr i8, ptr ", memory_, ", i64 ", used);
  const auto put = [&](int64_t offset, const std::string& value) {
    const std::string field = text.Compute("getelementptr i8, ptr ", entry, ", i64 ", offset);
    text.Line("store ", value, ", ptr ", field, ", align 1");
  };

  put(0, "ptr " + address);
  put(8, "i32 " + text.Compute("trunc i64 ", lanes, " to i32"));
  put(12, Concat("i32 ", InMemory(store.text).bits / 8));
  put(16, "ptr " + second);
  put(kUndoHeaderBytes, old);
  text.Line("store i64 ", text.Compute("add i64 ", used, ", ", entry_bytes_), ", ptr ", used_);
}

void UndoLog::Undo() {
  context_.module.Declare("void", "llvm.memcpy.p0.p0.i64", "ptr, ptr, i64, i1");
  context_.module.Define("undo_stores", kUndoFunction);
  const std::string used = context_.text.Compute("load i64, ptr ", used_);
  context_.text.Line("call void @undo_stores(ptr ", memory_, ", i64 ", used, ", i64 ", entry_bytes_,
                     ")");
}

}  // namespace seamjit::exec
