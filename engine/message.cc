#include "omlite/engine/message.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "omlite/base/text.h"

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

[[gnu::cold]] Message& Message::AddName(std::string_view name) {
  constexpr size_t kLongest = 100;
  Add(name.size() > kLongest ? "'..." : "'");
  // Exporters' names differ at their ends.
  name.remove_prefix(name.size() - std::min(name.size(), kLongest));
  while (!name.empty()) {
    const size_t length = HarmlessLength(name);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the precision bounds it
    Add("%.*s%s", static_cast<int>(length), name.data(), length == 0 ? SpellByte(name[0]).data() : "");
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return Add("'");
}

[[gnu::cold]] Message& Message::AddDimFlag(const DimensionInfo& dimension, int64_t size) {
  Add(" --dim ");
  SpellShellWord(dimension.name, [this](std::string_view piece) {
    for (const char letter : piece) Add("%c", letter);
  });
  return Add("=%" PRId64 "~%" PRId64, std::min(size, dimension.low), std::max(size, dimension.high));
}

[[gnu::cold]] Message& Message::AddShape(std::span<const int64_t> shape) {
  Add("[");
  for (size_t axis = 0; axis < shape.size(); ++axis) Add("%s%" PRId64, axis == 0 ? "" : ",", shape[axis]);
  return Add("]");
}

Message& Message::AddTensor(const char* role, const TensorInfo& tensor) {
  return Add("%s ", role).AddName(tensor.name).Add(" is %s", Name(tensor.dtype)).AddShape(tensor.shape);
}

}  // namespace omlite::engine
