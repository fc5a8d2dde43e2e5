#include "exec/report/profile.h"

#include <chrono>

#include "exec/regions/region_spec.h"
#include "exec/threads.h"

namespace seamjit::exec {
namespace {

thread_local int64_t nanoseconds_charged = 0;

int64_t UnchargedNanoseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count() - nanoseconds_charged;
}

std::string NameOfLocalType(interp::TypeHead type) {
  using interp::Form;
  if (type.form == Form::kPending) type.form = Form::kArray;
  if (type.form == Form::kTuple) return "tuple";
  if (type.form == Form::kConstant) return Py_TYPE(type.constant)->tp_name;
  if ((type.form == Form::kObject || type.form == Form::kInstance) && type.constant != nullptr)
    return reinterpret_cast<PyTypeObject*>(type.constant)->tp_name;
  if (type.form == Form::kCharacter) return "str";
  return interp::Describe({std::move(type)});
}

}  // namespace

OpProfile& ProfileOf(Unit& unit, ir::ValueId op) {
  if (unit.profile.ops.empty()) unit.profile.ops.resize(unit.graph().ops.size());
  return unit.profile.ops[op];
}

OpProfile& ProfileOf(const RegionSpec& spec, int64_t site) {
  return ProfileOf(*spec.sites[site].unit, spec.sites[site].step().op);
}

void NoteVerdicts(const RegionSpec& spec) {
  for (int64_t site = 0; site < std::ssize(spec.sites); ++site) {
    ProfileOf(spec, site).verdict = OpProfile::Verdict::kNative;
  }
  for (const int site : spec.fallback_sites) {
    ProfileOf(spec, site).verdict = OpProfile::Verdict::kPython;
  }
  for (const auto& [site, type] : spec.local_types) {
    ProfileOf(spec, site).local_type = NameOfLocalType(type);
  }
}

void Stopwatch::Start(Account& account) {
  account_ = &account;
  ++account.count;
  shared_jobs_ = SharedJobs();
  started_ = UnchargedNanoseconds();
}

void Stopwatch::Charge() {
  const int64_t spent = UnchargedNanoseconds() - started_;
  nanoseconds_charged += spent;
  account_->nanoseconds += spent;
  account_->threaded += SharedJobs() != shared_jobs_ ? 1 : 0;
  account_ = nullptr;
}

void NoteExit(const RegionSpec& spec, int site, ir::Reason reason, Stopwatch& watch) try {
  Account& account = ProfileOf(spec, site).exits[reason];
  if (profilers != 0) {
    watch.Start(account);
  } else {
    ++account.count;
  }
} catch (const std::bad_alloc&) {
  // The exit must go on, counted or not.
  return;
}

Account& CompilerAccount() {
  static Account account;
  return account;
}

}  // namespace seamjit::exec
