#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <utility>

#include "omlite/base/result.h"

namespace omlite::test {

/// Ends the test with the error's message unless `status` is ok.
inline void Must(const Status& status) { REQUIRE_MESSAGE(status.ok(), std::string(status.message())); }

template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

/// Checks that `status` is an error whose message holds `words`.
inline void CheckFails(const Status& status, std::string_view words) {
  const std::string message = status.message();
  CHECK_MESSAGE((!status.ok() && message.find(words) != std::string::npos), "got '", message, "', wanted '",
                std::string(words), "'");
}

template <typename T>
void CheckFails(const Result<T>& result, std::string_view words) {
  CheckFails(result.status(), words);
}

}  // namespace omlite::test
