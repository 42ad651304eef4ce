#pragma once

#include <optional>
#include <utility>

#include "omlite/base/status.h"

namespace omlite {

/// A value, or the error that prevented it. Test it before use: reaching for the value of a failed
/// result is a programming fault, and traps.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(const T& value) : value_(value) {}
  Result(T&& value) : value_(std::move(value)) {}
  Result(Status error) : status_(std::move(error)) { OMLITE_ASSERT(!status_.ok()); }

  bool ok() const { return value_.has_value(); }
  explicit operator bool() const { return ok(); }
  const Status& status() const { return status_; }
  Code code() const { return status_.code(); }
  const char* message() const { return status_.message(); }

  T* operator->() { return &Checked(value_); }
  const T* operator->() const { return &Checked(value_); }
  T& operator*() & { return Checked(value_); }
  const T& operator*() const& { return Checked(value_); }
  T operator*() && { return std::move(Checked(value_)); }

 private:
  static auto& Checked(auto& value) {
    if (!value.has_value()) __builtin_trap();
    return *value;
  }

  std::optional<T> value_;
  Status status_;
};

}  // namespace omlite

#define OMLITE_JOIN_NOW(a, b) a##b
#define OMLITE_JOIN(a, b) OMLITE_JOIN_NOW(a, b)

/// `OMLITE_ASSIGN(const auto x, Make())` declares or assigns x, or returns Make()'s error.
#define OMLITE_ASSIGN(target, ...) \
  OMLITE_ASSIGN_THROUGH(OMLITE_JOIN(omlite_result_, __COUNTER__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define OMLITE_ASSIGN_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                     \
  if (!result.ok()) [[unlikely]]                   \
    return result.status();                        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
