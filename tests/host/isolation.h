// Gives a test a folder, or a process, of its own.
#pragma once

#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace seamjit::testing {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "seamjit-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  std::filesystem::path Write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

// Runs the current test again in a new process, which has no interpreter and only these environment
// variables. Returns true there, and false here once that process has passed.
inline bool InFreshProcess(std::vector<const char*> environment = {}) {
  if (std::getenv("SEAMJIT_FRESH_PROCESS") != nullptr) return true;
  environment.insert(environment.end(), {"SEAMJIT_FRESH_PROCESS=1", nullptr});
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string filter =
      std::string("--test-case=") + doctest::getContextOptions()->currentTest->m_name;
  REQUIRE(filter.find(',') == std::string::npos);  // It would split the filter, and run nothing.
  const char* arguments[] = {program.c_str(), filter.c_str(), "--minimal", nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, program.c_str(), nullptr, nullptr, const_cast<char**>(arguments),
                      const_cast<char**>(environment.data())) == 0);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  return false;
}

}  // namespace seamjit::testing
