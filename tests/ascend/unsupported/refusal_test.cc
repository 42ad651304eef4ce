// Every function that the headers mark as unsupported is listed here by its declaration. The file has a
// folder to itself, so that it is the first of its translation unit to include them.

#include <doctest/doctest.h>

#include <string>
#include <type_traits>
#include <vector>

namespace omlite::test {
namespace {

/// Each calls a function with nulls and zeros, and says whether it returned what it should.
std::vector<std::pair<std::string, bool (*)()>> unsupported_calls;

template <typename Value, typename... Parameters>
bool Refuses(Value (*function)(Parameters...), int code) {
  const Value value = function(Parameters{}...);
  if constexpr (std::is_same_v<Value, int>) return value == code;
  return value == Value{};
}

}  // namespace
}  // namespace omlite::test

#define OMLITE_ACL_UNSUPPORTED(result, name, parameters)                                            \
  result name parameters;                                                                           \
  [[maybe_unused]] static const auto& listed_##name = omlite::test::unsupported_calls.emplace_back( \
      #name, [] { return omlite::test::Refuses(name, ACL_ERROR_API_NOT_SUPPORT); })

#include <acl/acl.h>
#include <acl/acl_prof.h>
#include <acl/ops/acl_dvpp.h>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

TEST_CASE("a call that is not supported says so by name, with the remedy") {
  REQUIRE(unsupported_calls.size() > 50);
  for (const auto& [name, refuses] : unsupported_calls) {
    CHECK_MESSAGE(refuses(), name);
    CheckReason(name + ": ");
  }
  Refused(aclvdecCreateChannel(nullptr), ACL_ERROR_API_NOT_SUPPORT, "video is not supported");
  Refused(aclprofInit("out", 3), ACL_ERROR_API_NOT_SUPPORT, "OMLITE_ACL_TRACE");
}

}  // namespace
}  // namespace omlite::test
