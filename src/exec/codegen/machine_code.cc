#include "exec/codegen/machine_code.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

#include "exec/compiler_turn.h"
#include "exec/settings.h"
#include "interp/frontend.h"

// The compiler's support routines, which LLVM calls for 128-bit integers. Only their addresses are
// used. The process need not export them, since libgcc may be static or loaded privately.
extern "C" {
__int128_t __divti3(__int128_t, __int128_t);
__int128_t __modti3(__int128_t, __int128_t);
__uint128_t __udivti3(__uint128_t, __uint128_t);
__uint128_t __umodti3(__uint128_t, __uint128_t);
float __floattisf(__int128_t);
double __floattidf(__int128_t);
float __floatuntisf(__uint128_t);
double __floatuntidf(__uint128_t);
}

namespace seamjit::exec {
namespace {

using py::literals::operator""_a;

// Level 3 compiles more slowly, and its loops are no faster.
constexpr int kSpeedLevel = 2;
constexpr int kCodegenLevel = 2;

// LLVM's time grows faster than its input, so a large text gets less of it.
constexpr size_t kMaxBytesForAllPasses = size_t{384} << 10U;
constexpr size_t kMaxBytesForAnyPasses = size_t{2} << 20U;

// More than LLVM has been seen to take.
constexpr size_t kMemoryToLoadLlvm = size_t{256} << 20U;
constexpr size_t kMemoryToUseLlvm = size_t{16} << 20U;
constexpr size_t kMemoryPerByteOfText = 256;

// Short addressing makes constants and calls cheaper. It needs a region's code and data to lie
// close together, which llvmlite's own memory manager sees to.
#ifdef __x86_64__
constexpr const char* kRelocationModel = "pic";
constexpr const char* kCodeModel = "small";
#else
constexpr const char* kRelocationModel = "default";
constexpr const char* kCodeModel = "jitdefault";
#endif

struct Llvm {
  py::object binding;
  py::object target;
  py::object cpu;
  py::object features;
  py::object machine;  // For compiling. Each engine owns another.
  py::object quick_machine;
  py::object cache;
  py::object identity;  // All but the text that decides what code comes out.

  [[nodiscard]] py::object NewMachine(int level = kCodegenLevel) const {
    return target.attr("create_target_machine")(
        "cpu"_a = cpu, "features"_a = features, "opt"_a = level, "jit"_a = true,
        "reloc"_a = kRelocationModel, "codemodel"_a = kCodeModel);
  }
};

template <typename Function>
void AddSymbol(const py::object& binding, const std::string& name, Function* address) {
  binding.attr("add_symbol")(name, reinterpret_cast<uintptr_t>(address));
}

// One serves one run only: the run leaves in it callbacks that point into its own stack frame.
// llvmlite never frees their table, of 1.5 kB.
py::object NewPassBuilder(const py::object& binding, const py::object& machine) {
  const py::object options =
      binding.attr("create_pipeline_tuning_options")("speed_level"_a = kSpeedLevel);
  options.attr("loop_vectorization") = true;
  options.attr("loop_unrolling") = true;
  // It would pack the values that exits store, and hold them packed inside the loop.
  options.attr("slp_vectorization") = false;
  return binding.attr("create_pass_builder")(machine, options);
}

// Why llvmlite could not be imported, once that has happened.
const std::string* import_failure = nullptr;

py::object ImportLlvm() try {
  RequireMemory(kMemoryToLoadLlvm);
  return py::module_::import("llvmlite.binding");
} catch (const py::error_already_set& error) {
  if (!error.matches(PyExc_ImportError) && !error.matches(PyExc_OSError)) throw;
  const std::string message = py::str(error.value());
  import_failure =
      new std::string("llvmlite cannot be imported: " + message.substr(0, message.find('\n')));
  throw interp::Unsupported(*import_failure);
}

Llvm NewLlvm() {
  Llvm llvm;
  llvm.binding = ImportLlvm();
  const py::object& binding = llvm.binding;
  HoldAcrossFork(binding.attr("ffi").attr("lib").attr("_lock").attr("_lock"));
  binding.attr("initialize_native_target")();
  binding.attr("initialize_native_asmprinter")();
  llvm.target = binding.attr("Target").attr("from_triple")(binding.attr("get_process_triple")());
  llvm.cpu = binding.attr("get_host_cpu_name")();
  llvm.features = binding.attr("get_host_cpu_features")().attr("flatten")();
  llvm.machine = llvm.NewMachine();
  llvm.quick_machine = llvm.NewMachine(0);
  llvm.cache = py::module_::import("seamjit._cache");
  llvm.identity = py::make_tuple(
      SEAMJIT_VERSION, py::module_::import("llvmlite").attr("__version__"),
      binding.attr("llvm_version_info"), llvm.machine.attr("triple"), llvm.cpu, llvm.features);
  AddSymbol(binding, "__divti3", __divti3);
  AddSymbol(binding, "__modti3", __modti3);
  AddSymbol(binding, "__udivti3", __udivti3);
  AddSymbol(binding, "__umodti3", __umodti3);
  AddSymbol(binding, "__floattisf", __floattisf);
  AddSymbol(binding, "__floattidf", __floattidf);
  AddSymbol(binding, "__floatuntisf", __floatuntisf);
  AddSymbol(binding, "__floatuntidf", __floatuntidf);
  return llvm;
}

// Loading drops the GIL, so a lock here could deadlock or be inherited by a forked child. Two
// threads may both load instead, which is harmless. Never freed: it may outlive the interpreter.
const Llvm& TheLlvm() {
  if (IsAnotherThreadExiting()) throw interp::Unsupported("Python is exiting");
  static const Llvm* llvm = nullptr;
  if (llvm == nullptr) llvm = new Llvm(NewLlvm());
  return *llvm;
}

// What is done for a text when `wanted` is asked for.
MachineCode::Passes Affordable(const std::string& text, MachineCode::Passes wanted) {
  using Passes = MachineCode::Passes;
  if (!settings.optimises || text.size() > kMaxBytesForAnyPasses) return Passes::kNone;
  return wanted == Passes::kAll && text.size() > kMaxBytesForAllPasses ? Passes::kLinear : wanted;
}

void Optimise(const Llvm& llvm, const py::object& module, MachineCode::Passes wanted) {
  module.attr("triple") = llvm.machine.attr("triple");
  module.attr("data_layout") = py::str(llvm.machine.attr("target_data"));
  module.attr("verify")();
  if (wanted == MachineCode::Passes::kNone) return;
  const py::object builder = NewPassBuilder(llvm.binding, llvm.machine);
  const bool wants_all = wanted == MachineCode::Passes::kAll;
  const py::object passes = wants_all ? builder.attr("getModulePassManager")()
                                      : llvm.binding.attr("create_new_module_pass_manager")();
  if (wanted == MachineCode::Passes::kLinear) {
    for (const char* add :
         {"add_always_inliner_pass", "add_sroa_pass", "add_simplify_cfg_pass",
          "add_loop_rotate_pass", "add_instruction_combine_pass", "add_simplify_cfg_pass"}) {
      passes.attr(add)();
    }
  } else if (!wants_all) {
    passes.attr("add_sroa_pass")();
  }
  passes.attr("run")(module, builder);
  // llvmlite's close() never reaches this method, which leaks the whole pipeline.
  llvm.binding.attr("NewPassManager").attr("_dispose")(passes);
  passes.attr("detach")();
}

// Gives `use(module)`. Each module has its own context, which keeps every constant until it is
// freed.
template <typename Use>
py::object WithOptimisedModule(const Llvm& llvm, const std::string& text,
                               MachineCode::Passes passes, const Use& use) {
  RequireMemory(kMemoryToUseLlvm + (kMemoryPerByteOfText * text.size()));
  const py::object module =
      llvm.binding.attr("parse_assembly")(text, llvm.binding.attr("create_context")());
  try {
    Optimise(llvm, module, Affordable(text, passes));
    return use(module);
  } catch (...) {
    // Left in a traceback's cycle, the module could be freed after its context.
    module.attr("close")();
    throw;
  }
}

// Tells LLVM where each called function is. It would abort the process on a name it cannot find.
void ResolveCalls(const Llvm& llvm, std::string_view text, std::span<const Symbol> symbols) {
  constexpr std::string_view kDeclaration = "\ndeclare ";
  for (size_t at = text.find(kDeclaration); at != std::string_view::npos;
       at = text.find(kDeclaration, at)) {
    at = text.find('@', at) + 1;
    const std::string name(text.substr(at, text.find('(', at) - at));
    if (name.starts_with("llvm.")) continue;
    const auto symbol = std::ranges::find(symbols, name, &Symbol::name);
    void* address = symbol != symbols.end() ? symbol->address : dlsym(RTLD_DEFAULT, name.c_str());
    if (address == nullptr) {
      PyErr_Format(PyExc_RuntimeError, "machine code calls %s, which is not defined", name.c_str());
      throw py::error_already_set();
    }
    AddSymbol(llvm.binding, name, address);
  }
}

// A region's text starts with a comment that names its function.
std::string TitleOf(const std::string& text) {
  return text.starts_with("; ") ? text.substr(2, text.find('\n') - 2) : "array loop";
}

py::object ObjectCode(const Llvm& llvm, const std::string& text, bool uses_cache,
                      MachineCode::Passes passes) {
  const py::object key =
      uses_cache && settings.optimises
          ? llvm.cache.attr("key_of")(llvm.identity, static_cast<int>(passes), text)
          : py::object();
  py::object code = key ? llvm.cache.attr("load")(key) : py::none();
  if (!code.is_none()) return code;
  const bool is_quick = Affordable(text, passes) == MachineCode::Passes::kNone;
  code = WithOptimisedModule(llvm, text, passes,
                             (is_quick ? llvm.quick_machine : llvm.machine).attr("emit_object"));
  if (key) llvm.cache.attr("store")(key, code);
  return code;
}

}  // namespace

void RequireMachineCode() {
  if (import_failure != nullptr) throw interp::Unsupported(*import_failure);
  RequireCodeMemory();
}

void LoadLlvm() {
  const CompilerTurn turn;
  TheLlvm();
}

MachineCode::MachineCode(const std::string& llvm_text, std::span<const Symbol> symbols,
                         bool uses_cache, Passes passes) {
  const CompilerTurn turn;
  RequireMachineCode();
  const Llvm& llvm = TheLlvm();
  RequireMemory(kMemoryToUseLlvm);
  ResolveCalls(llvm, "\n" + llvm_text, symbols);
  const py::object object_code = ObjectCode(llvm, llvm_text, uses_cache, passes);
  const size_t code_bytes = py::len(object_code);
  RequireMemory(kMemoryToUseLlvm + (4 * code_bytes));
  memory_.emplace(code_bytes);
  const py::object empty = llvm.binding.attr("parse_assembly")("");
  engine_ =
      llvm.binding.attr("create_mcjit_compiler")(empty, llvm.NewMachine(), "use_lmm"_a = true);
  engine_.attr("add_object_file")(
      llvm.binding.attr("ObjectFileRef").attr("from_data")(object_code));
  engine_.attr("finalize_object")();
  const py::object address = engine_.attr("get_function_address")(kEntrySymbol);
  entry_ = reinterpret_cast<NativeFunction>(PyLong_AsVoidPtr(address.ptr()));
  if (entry_ == nullptr) throw std::runtime_error("LLVM gave no entry point");
  py::module_::import("seamjit._perf_map").attr("note")(address, object_code, TitleOf(llvm_text));
}

MachineCode::~MachineCode() {
  // The engine's finaliser would swallow what a handler raised.
  const interp::DeferredSignals deferred;
  engine_ = py::object();
}

bool MachineCode::MayBeOptimised(const std::string& llvm_text) {
  return Affordable(llvm_text, Passes::kAll) != Passes::kNone;
}

std::string MachineCode::Assembly(const std::string& llvm_text) {
  const CompilerTurn turn;
  const Llvm& llvm = TheLlvm();
  return WithOptimisedModule(llvm, llvm_text, Passes::kAll, llvm.machine.attr("emit_assembly"))
      .cast<std::string>();
}

bool HostHasFma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

}  // namespace seamjit::exec
