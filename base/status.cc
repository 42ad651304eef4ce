#include "omlite/base/status.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace omlite {

Status::Status(Code code, std::string_view message) : Status() { Assign(code, message); }

Status& Status::operator=(const Status& other) {
  if (this != &other) Assign(other.code_, other.message());
  return *this;
}

Status& Status::operator=(Status&& other) noexcept {
  if (this == &other) return *this;
  Assign(other.code_, other.inline_);
  long_ = std::exchange(other.long_, nullptr);
  return *this;
}

void Status::Assign(Code code, std::string_view message) {
  if (long_ != nullptr) Release();
  code_ = code;
  inline_[message.copy(inline_, kInlineBytes - 1)] = '\0';
  if (message.size() < kInlineBytes) return;
  long_ = static_cast<char*>(std::malloc(message.size() + 1));
  if (long_ != nullptr) long_[message.copy(long_, message.size())] = '\0';
}

void Status::Release() { std::free(std::exchange(long_, nullptr)); }

Status Errorf(Code code, const char* format, ...) {
  char text[Status::kInlineBytes];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return {code, length < 0 ? format : text};
}

}  // namespace omlite
