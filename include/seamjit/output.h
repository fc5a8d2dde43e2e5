// Takes the text that scripts write to sys.stdout and sys.stderr.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace seamjit {

enum class Stream { kOut, kErr };

// Gets UTF-8 text in the pieces in which it was written, on the thread that wrote it, with the GIL.
using OutputSink = std::function<void(Stream, std::string_view)>;

// Collects what scripts write on this thread while it lives. Of several, the latest gets the text.
class OutputCapture {
 public:
  OutputCapture();
  ~OutputCapture();
  OutputCapture(const OutputCapture&) = delete;
  OutputCapture& operator=(const OutputCapture&) = delete;

  [[nodiscard]] const std::string& out() const { return out_; }
  [[nodiscard]] const std::string& err() const { return err_; }

 private:
  std::string out_;
  std::string err_;
  OutputSink sink_;
};

}  // namespace seamjit
