#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "omlite/base/value_type.h"

namespace omlite::ops {

struct Expression;

/// An operator lists its attributes to one of these, which is all that printing, parsing and comparing need.
class FieldVisitor {
 public:
  virtual ~FieldVisitor() = default;

  virtual void operator()(std::string_view name, bool& value) = 0;
  virtual void operator()(std::string_view name, int64_t& value) = 0;
  virtual void operator()(std::string_view name, float& value) = 0;
  virtual void operator()(std::string_view name, Ints& value) = 0;
  virtual void operator()(std::string_view name, Dim& value) = 0;
  virtual void operator()(std::string_view name, Dims& value) = 0;
  virtual void operator()(std::string_view name, std::vector<float>& value) = 0;
  virtual void operator()(std::string_view name, DataType& value) = 0;
  virtual void operator()(std::string_view name, Expression& value) = 0;
  /// An index into `choices`.
  virtual void Choice(std::string_view name, size_t& value, std::span<const std::string_view> choices) = 0;

  /// An enumeration numbered from 0, with a word for each value.
  template <typename Enum>
  void operator()(std::string_view name, Enum& value, std::span<const std::string_view> choices) {
    auto index = static_cast<size_t>(value);
    Choice(name, index, choices);
    value = static_cast<Enum>(index);
  }
};

}  // namespace omlite::ops
