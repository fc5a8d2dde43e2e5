#include <doctest/doctest.h>
#include <seamjit/host.h>

#include <clocale>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "errors.h"
#include "isolation.h"

namespace fs = std::filesystem;
using namespace seamjit::testing;
using seamjit::Error;
using seamjit::Host;

namespace {

std::vector<void (*)(int)> SignalHandlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

void MakeEmptyEnvironment(const TemporaryFolder& folder) {
  const std::string command =
      "'" SEAMJIT_PYTHON_EXECUTABLE "' -m venv --without-pip " + folder.path().string();
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
}

}  // namespace

TEST_CASE("the host leaves the process as it found it") {
  if (!InFreshProcess({"LC_ALL=C.UTF-8", "PYTHONHOME=/nowhere"})) return;
  const TemporaryFolder folder;
  folder.Write("imported.py", "");
  std::signal(SIGINT, SIG_DFL);
  const auto handlers = SignalHandlers();
  Host().load(folder.Write("busy.py", R"(
import imported, signal, subprocess, numpy as np, seamjit
@seamjit.jit
def work(a):
    for _ in range(300):
        b = a * a + 1.0
    return b
work(np.ones(1_000_000))
assert work.stats().native_entries > 0
np.ones((400, 400)) @ np.ones((400, 400))
)"));
  CHECK(SignalHandlers() == handlers);
  CHECK(std::string(std::setlocale(LC_ALL, nullptr)) == "C");
  CHECK(std::distance(fs::directory_iterator("/proc/self/task"), {}) == 1);
  CHECK(std::getenv("OPENBLAS_NUM_THREADS") == nullptr);
  CHECK_FALSE(fs::exists(folder.path() / "__pycache__"));
}

TEST_CASE("the host uses threads and writes bytecode when asked") {
  if (!InFreshProcess()) return;
  const TemporaryFolder folder;
  folder.Write("imported.py", "");
  const Host host({.threads = 3, .write_bytecode = true});
  const Host second;
  second.load(
      folder.Write("main.py", "import imported, seamjit; assert seamjit.get_num_threads() == 3"));
  CHECK(fs::exists(folder.path() / "__pycache__"));
  CHECK(Mentions(ErrorOf([] { Host({.threads = 0}); }).message(), "number of threads"));
}

TEST_CASE("a bad SEAMJIT_ variable is an error for every Host") {
  if (!InFreshProcess({"SEAMJIT_WARMUP=soon"})) return;
  CHECK(Mentions(ErrorOf([] { Host(); }).message(), "SEAMJIT_WARMUP must be a whole number"));
  CHECK(ErrorOf([] { Host(); }).type() == "ValueError");
}

TEST_CASE("SEAMJIT_NUM_THREADS asks for threads") {
  if (!InFreshProcess({"SEAMJIT_NUM_THREADS=5"})) return;
  CHECK_NOTHROW(Host().load_string("import seamjit; assert seamjit.get_num_threads() == 5"));
}

TEST_CASE("Hosts on any threads share one interpreter that outlives them") {
  if (!InFreshProcess()) return;
  CHECK(Mentions(ErrorOf([] { const seamjit::OutputCapture early; }).message(), "Host"));
  {
    const auto visit = [] {
      Host().load_string("import sys; vars(sys).setdefault('visits', []).append(1)");
    };
    const std::jthread first(visit);
    const std::jthread second(visit);
  }
  CHECK_NOTHROW(Host().load_string("import sys; assert sys.visits == [1, 1]"));
}

TEST_CASE("a Python that is missing or of another version is refused") {
  if (!InFreshProcess()) return;
  const TemporaryFolder folder;
  CHECK(Mentions(ErrorOf([&] { Host({.python = folder.path()}); }).message(),
                 "there is no Python at"));
  folder.Write("bin/python3", "");
  folder.Write("lib/python3.6/os.py", "");
  CHECK(Mentions(ErrorOf([&] { Host({.python = folder.path()}); }).message(), "is not python3."));
  CHECK_NOTHROW(Host().load_string("pass"));
}

TEST_CASE("another environment is used once it has NumPy") {
  if (!InFreshProcess()) return;
  const TemporaryFolder folder;
  MakeEmptyEnvironment(folder);
  const Error error = ErrorOf([&] { Host({.python = folder.path()}); });
  CHECK(error.type() == "ModuleNotFoundError");
  CHECK(Mentions(error.message(), "needs numpy"));
  CHECK(Mentions(error.message(), folder.path().string()));

  const fs::path packages = fs::directory_iterator(folder.path() / "lib")->path() / "site-packages";
  fs::remove(packages);
  fs::create_directory_symlink(SEAMJIT_SITE_PACKAGES, packages);
  CHECK_NOTHROW(
      Host({.python = folder.path()})
          .load_string("import sys; assert sys.prefix == '" + folder.path().string() + "'"));
  CHECK(Mentions(ErrorOf([] { Host({.python = SEAMJIT_PYTHON_EXECUTABLE}); }).message(),
                 "already runs"));
}

TEST_CASE("a script's exit handlers run when the process ends") {
  if (const char* path = std::getenv("FAREWELL")) {
    static const auto script = Host().load_string(
        "import atexit, pathlib; atexit.register(pathlib.Path('" + std::string(path) + "').touch)");
    return;
  }
  const TemporaryFolder folder;
  const std::string variable = "FAREWELL=" + (folder.path() / "farewell").string();
  InFreshProcess({variable.c_str()});
  CHECK(fs::exists(folder.path() / "farewell"));
}
