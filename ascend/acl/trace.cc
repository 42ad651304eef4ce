#include "omlite/ascend/acl/trace.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "omlite/ascend/acl/call.h"
#include "omlite/base/json.h"

namespace omlite::acl {
namespace {

struct TraceFile {
  std::mutex mutex;
  std::atomic<std::FILE*> file = nullptr;
  const char* separator = "";
};

int64_t NowInNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Without printf's %f, whose point depends on the application's locale.
std::string Microseconds(int64_t nanoseconds) {
  return std::to_string(nanoseconds / 1000) + "." + std::to_string(1000 + (nanoseconds % 1000)).substr(1);
}

void WriteTraceEvent(const std::string& members) {
  auto& trace = Global<TraceFile>();
  const std::lock_guard lock(trace.mutex);
  if (trace.file == nullptr) return;
  std::fprintf(trace.file, "%s\n{%s,\"pid\":%d,\"tid\":%d}", std::exchange(trace.separator, ","),
               members.c_str(), getpid(), gettid());
}

}  // namespace

void BeginTrace(std::string path) {
  if (const size_t mark = path.find("%p"); mark != std::string::npos)
    path.replace(mark, 2, std::to_string(getpid()));
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr)
    Fail(ACL_ERROR_INVALID_FILE, "OMLITE_ACL_TRACE: cannot write %s: %s", path.c_str(), std::strerror(errno));
  [[maybe_unused]] static const int ends_at_exit = std::atexit(EndTrace);
  std::fputs("{\"traceEvents\":[", file);
  auto& trace = Global<TraceFile>();
  const std::lock_guard lock(trace.mutex);
  trace.separator = "";
  trace.file = file;
}

void EndTrace() {
  auto& trace = Global<TraceFile>();
  const std::lock_guard lock(trace.mutex);
  std::FILE* file = trace.file.exchange(nullptr);
  if (file == nullptr) return;
  std::fputs("\n]}\n", file);
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) Log("OMLITE_ACL_TRACE: the file could not be written whole");
}

bool IsTracing() { return Global<TraceFile>().file != nullptr; }

void NameTraceRow(std::string_view name) {
  if (IsTracing())
    WriteTraceEvent(R"("ph":"M","name":"thread_name","args":{"name":)" + Json(name).Line() + "}");
}

TraceSpan::TraceSpan(const char* category, std::string_view name, std::string_view node)
    : category_(category), name_(name), node_(node), start_(IsTracing() ? NowInNanoseconds() : -1) {}

TraceSpan::~TraceSpan() {
  if (start_ < 0) return;
  const int64_t end = NowInNanoseconds();
  Guard("OMLITE_ACL_TRACE", [&] {
    std::string members = R"("ph":"X","cat":)" + Json(category_).Line() + R"(,"name":)" + Json(name_).Line() +
                          R"(,"ts":)" + Microseconds(start_) + R"(,"dur":)" + Microseconds(end - start_);
    if (!node_.empty()) members += R"(,"args":{"node":)" + Json(node_).Line() + "}";
    WriteTraceEvent(members);
  });
}

}  // namespace omlite::acl
