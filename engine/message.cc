#include "omlite/engine/message.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace omlite::engine {

Message& Message::Add(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_ += std::max(0, std::vsnprintf(text_ + size_, sizeof text_ - size_, format, arguments));
  va_end(arguments);
  if (size_ >= sizeof text_) {
    size_ = sizeof text_ - 1;
    std::memcpy(text_ + size_ - 3, "...", 4);
  }
  return *this;
}

Message& Message::AddName(std::string_view name) {
  constexpr size_t kLongest = 100;
  if (name.empty()) return Add("''");
  if (name.size() <= kLongest) return Add("'%.*s'", static_cast<int>(name.size()), name.data());
  // Exporters' names differ at their ends.
  return Add("'...%.*s'", static_cast<int>(kLongest), &name[name.size() - kLongest]);
}

Message& Message::AddShape(std::span<const int64_t> shape) {
  Add("[");
  for (size_t axis = 0; axis < shape.size(); ++axis) Add("%s%" PRId64, axis == 0 ? "" : ",", shape[axis]);
  return Add("]");
}

Message& Message::AddTensor(const char* role, const TensorInfo& tensor) {
  return Add("%s ", role).AddName(tensor.name).Add(" is %s", Name(tensor.dtype)).AddShape(tensor.shape);
}

}  // namespace omlite::engine
