#pragma once

// The timeline that OMLITE_ACL_TRACE asks for, in Chrome's trace format, with a row for each thread.

#include <string>
#include <string_view>

namespace omlite::acl {

/// "%p" in the path becomes the process id. The file is complete after EndTrace, or when the process exits.
void BeginTrace(std::string path);
void EndTrace();
bool IsTracing();
void NameTraceRow(std::string_view name);

/// Its own lifetime, as a span on the calling thread's row. The texts must outlive it.
class TraceSpan {
 public:
  TraceSpan(const char* category, std::string_view name, std::string_view node = {});
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan();

 private:
  const char* category_;
  std::string_view name_;
  std::string_view node_;
  int64_t start_ = -1;  ///< In nanoseconds; negative if nothing is traced.
};

}  // namespace omlite::acl
