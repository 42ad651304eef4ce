#pragma once

// Inside the importer a failure is an exception, so that handlers read as formulas. None leaves it.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/base/value_type.h"

template <>
struct fmt::formatter<omlite::Dim> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const omlite::Dim& dim, format_context& context) {
    const std::string text = ToString(dim);
    return std::copy(text.begin(), text.end(), context.out());
  }
};

namespace omlite::importer {

struct Refusal {
  Status status;
};

[[noreturn]] void ThrowRefusal(Code code, fmt::string_view format, fmt::format_args arguments);

template <typename... Args>
[[noreturn]] void Refuse(Code code, fmt::format_string<Args...> format, Args&&... arguments) {
  ThrowRefusal(code, format, fmt::make_format_args(arguments...));
}

/// For a valid model that omlite cannot convert.
template <typename... Args>
[[noreturn]] void Unsupported(fmt::format_string<Args...> format, Args&&... arguments) {
  ThrowRefusal(Code::kUnsupported, format, fmt::make_format_args(arguments...));
}

/// Refuses a model that breaks a rule of ONNX.
template <typename... Args>
void Require(bool holds, fmt::format_string<Args...> format, Args&&... arguments) {
  if (!holds) ThrowRefusal(Code::kInvalidModel, format, fmt::make_format_args(arguments...));
}

void OrRefuse(const Status& status);

template <typename T>
T OrRefuse(Result<T> result) {
  OrRefuse(result.status());
  return *std::move(result);
}

/// Runs `work`, and turns its refusal into an error.
template <typename Work>
auto Catching(const Work& work) -> Result<decltype(work())> {
  try {
    return work();
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
}

/// Arithmetic on sizes from a model, which refuses on overflow.
int64_t Plus(int64_t a, int64_t b);
int64_t Times(int64_t a, int64_t b);

}  // namespace omlite::importer
