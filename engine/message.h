#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "omlite/base/status.h"
#include "omlite/models/tensor_info.h"

namespace omlite::engine {

/// Builds an error's text piece by piece in a fixed buffer, and ends it with "..." if that overflows.
class Message {
 public:
  Message() { text_[0] = '\0'; }

  [[gnu::format(printf, 2, 3)]] Message& Add(const char* format, ...);
  /// In quotes, escaped, and shortened if it is long enough to crowd out the rest.
  Message& AddName(std::string_view name);
  /// " --dim NAME=LOW~HIGH", as a shell takes it, for a range widened to `size`.
  Message& AddDimFlag(const DimensionInfo& dimension, int64_t size);
  /// "[1,3,8]".
  Message& AddShape(std::span<const int64_t> shape);
  /// "input 'image' is f32[1,3,8]", where `role` is "input".
  Message& AddTensor(const char* role, const TensorInfo& tensor);

  size_t size() const { return size_; }
  const char* text() const { return text_; }
  /// Allocates if the text is longer than a Status holds inline.
  Status ToStatus(Code code) const { return {code, {text_, size_}}; }

 private:
  char text_[4096];
  size_t size_ = 0;
};

}  // namespace omlite::engine
