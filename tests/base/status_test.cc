#include "omlite/base/error.h"
#include "omlite/base/tensor.h"
#include "omlite/tests/support/check.h"

namespace omlite {
namespace {

TEST_CASE("a long message survives copies and moves") {
  const std::string text(5000, 'x');
  const Status first = Error(Code::kUnsupported, "{}", text);
  Status copy = first;
  const Status moved = std::move(copy);
  CHECK(moved.code() == Code::kUnsupported);
  CHECK(moved.message() == text);
  CHECK(At("here", first).message() == "here: " + text);
}

TEST_CASE("the runtime's errors are cut to the fixed buffer") {
  const Status status = Errorf(Code::kIo, "%s", std::string(5000, 'x').c_str());
  CHECK(std::string(status.message()).size() == Status::kInlineBytes - 1);
}

TEST_CASE("sizes past the limits are refused, even beside a zero") {
  CHECK(CheckedBytes(DataType::kF32, Shape{2, 3}) == 24);
  CHECK(CheckedBytes(DataType::kF32, Shape{0, 3}) == 0);
  test::CheckFails(Validate(TensorType{DataType::kF32, {0, int64_t{1} << 39, int64_t{1} << 39}}), "limit");
  test::CheckFails(Validate(TensorType{DataType::kF32, {-1}}), "negative");
}

}  // namespace
}  // namespace omlite
