#include "seamjit/output.h"

#include <memory>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "exec/interrupt_shield.h"
#include "host/errors.h"
#include "host/host_thread.h"
#include "host/interpreter.h"
#include "host/text.h"
#include "seamjit/host.h"

namespace seamjit {
namespace {

struct ThreadSink {
  const host::HostThread* thread;
  const OutputSink* sink;
};

struct Sinks {
  std::vector<ThreadSink> captures;
  std::shared_ptr<const OutputSink> process;
};

// Guarded by the GIL. Never destroyed, since exit handlers may print.
Sinks& TheSinks() {
  static auto& sinks = *new Sinks();
  return sinks;
}

// Whether a sink took the text.
bool Deliver(Stream stream, const py::str& text) try {
  for (const ThreadSink& capture : TheSinks().captures | std::views::reverse) {
    if (capture.thread != host::this_host_thread) continue;
    (*capture.sink)(stream, host::ToUtf8(text));
    return true;
  }
  // A copy, since the sink may replace itself.
  const std::shared_ptr<const OutputSink> sink = TheSinks().process;
  if (sink) (*sink)(stream, host::ToUtf8(text));
  return sink != nullptr;
} catch (const Error&) {
  host::SetPythonError(std::current_exception());
  throw py::error_already_set();
}

// The stream itself stays, because loggers and others hold on to it. Only its `write` is replaced.
void Tap(const char* name, Stream stream) {
  const py::module_ sys = py::module_::import("sys");
  // An application with no console has no streams.
  if (sys.attr(name).is_none())
    sys.attr(name) = py::module_::import("io").attr("open")("/dev/null", "w");
  const py::object file = sys.attr(name);
  if (py::hasattr(file, "_seamjit_tapped")) return;
  file.attr("write") = py::cpp_function(
      [stream, write = py::object(file.attr("write"))](const py::object& text) -> py::object {
        if (PyUnicode_Check(text.ptr()) && Deliver(stream, text)) return py::int_(py::len(text));
        return write(text);
      });
  file.attr("_seamjit_tapped") = true;
}

void TapStandardStreams() {
  const exec::InterruptShield shield;
  Tap("stdout", Stream::kOut);
  Tap("stderr", Stream::kErr);
}

}  // namespace

OutputCapture::OutputCapture()
    : sink_([this](Stream stream, std::string_view text) {
        (stream == Stream::kOut ? out_ : err_) += text;
      }) {
  host::WithPython([&] {
    TapStandardStreams();
    TheSinks().captures.push_back({&host::ThisHostThread(), &sink_});
  });
}

OutputCapture::~OutputCapture() {
  std::optional<host::Gil> gil;
  if (host::IsRunning()) gil.emplace();
  std::erase_if(TheSinks().captures,
                [&](const ThreadSink& capture) { return capture.sink == &sink_; });
}

void Host::on_output(OutputSink sink) const {
  host::WithPython([&] {
    TapStandardStreams();
    TheSinks().process = sink ? std::make_shared<const OutputSink>(std::move(sink)) : nullptr;
  });
}

}  // namespace seamjit
