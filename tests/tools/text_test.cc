#include <tuple>
#include "omlite/base/json.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/files/npy.h"

namespace omlite::test {
namespace {

using namespace std::string_literals;

std::string NpyFile(const std::string& header, const std::string& elements) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

TEST_CASE("names cannot command a terminal") {
  CHECK(Escape("a\x1b[2J\n\x7f") == "a\\x1b[2J\\x0a\\x7f");
  CHECK(Escape("a\nb\r", "\n") == "a\nb\\x0d");
  CHECK(Escape("größe 图像 🙂") == "größe 图像 🙂");
  CHECK(Escape("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(Escape("\xe2\x80"s + "\xae") == "\\xe2\\x80\\xae");
  CHECK(Escape("\xc0\x9b \xe5\x9b") == "\\xc0\\x9b \\xe5\\x9b");
}

TEST_CASE("JSON is plain ASCII whatever a name holds") {
  Json json = Json::Object();
  json.Set("z\"", "\x1b\xff\xc2\x9b").Set("a", Json::ArrayOf(Ints{1, -2})).Set("b", true).Set("c", {});
  CHECK(json.Line() == "{\"z\\\"\":\"\\u001b\\ufffd\\u009b\",\"a\":[1,-2],\"b\":true,\"c\":null}");
}

TEST_CASE("sizes have three digits") {
  CHECK(tools::FormatBytes(999) == "999 B");
  CHECK(tools::FormatBytes(8028160) == "8.03 MB");
  CHECK(tools::FormatBytes(46750000) == "46.8 MB");
  CHECK(tools::FormatBytes(999900) == "1.00 MB");
}

TEST_CASE("--input_shape") {
  const auto shapes = Must(tools::ParseInputShapes(" in:0 : 1, 3,-1 ; b: ;"));
  REQUIRE(shapes.size() == 2);
  CHECK(shapes[0].name == "in:0");
  CHECK(shapes[0].shape == Shape{1, 3, -1});
  CHECK(shapes[1].shape.empty());
  CHECK(Must(tools::ParseInputShapes("a:1;;b;c:2")).at(1).name == "b;c");
  CheckFails(tools::ParseInputShapes("1,3"), "no colon");
  CheckFails(tools::ParseInputShapes("a:1,,3"), "a number is missing");
  CheckFails(tools::ParseInputShapes("a:,3"), "a number is missing");
  CheckFails(tools::ParseInputShapes("a:1x3"), "'1x3' is not a whole number");
  CheckFails(tools::ParseInputShapes("a:99999999999999999999"), "not a whole number");
  CheckFails(tools::ParseInputShapes("a:-2"), "negative");
  CheckFails(tools::ParseInputShapes("a:1;a:2"), "twice");
}

TEST_CASE("ranges, by position and by name") {
  const auto [shapes, ranges] = Must(tools::ParseRangedShapes("--f", "in:0:1, 2 ~ 9,-1; b:[0~4]"));
  REQUIRE(shapes.size() == 2);
  REQUIRE(ranges.size() == 2);
  CHECK(shapes[0].shape == Shape{1, -1, -1});
  CHECK(std::tie(ranges[0].name, ranges[0].low, ranges[0].high) == std::tuple("in:0:1", 2, 9));
  CHECK(std::tie(ranges[1].name, ranges[1].low, ranges[1].high) == std::tuple("b:0", 0, 4));
  CheckFails(tools::ParseRangedShapes("--f", "a:9~2"), "--f: the range '9~2' is empty");
  for (const char* text : {"a:1~", "a:~4", "a:1~-1", "a:1~2~3"})
    CheckFails(tools::ParseRangedShapes("--f", text), "neither a size nor a range");
  CheckFails(tools::ParseInputShapes("a:1~4"), "a run needs one size");

  const auto named = Must(tools::ParseDimensions({"past + n=a:1=2~8", "n=3"}));
  REQUIRE(named.size() == 2);
  CHECK(std::tie(named[0].name, named[0].low, named[0].high) == std::tuple("past + n=a:1", 2, 8));
  CHECK(std::tie(named[1].name, named[1].low, named[1].high) == std::tuple("n", 3, 3));
  CheckFails(tools::ParseDimensions({"n"}), "write it like batch=4");
  CheckFails(tools::ParseDimensions({"=4"}), "write it like batch=4");
  CheckFails(tools::ParseDimensions({"n=-1"}), "neither a size nor a range");
  CheckFails(tools::ParseDimensions({"n=1", "n=2"}), "twice");
}

TEST_CASE(".npy files round-trip") {
  for (const DataType dtype : {DataType::kF32, DataType::kF16, DataType::kI64, DataType::kU8}) {
    for (const Shape& shape : {Shape{}, Shape{5}, Shape{2, 0}, Shape{2, 3, 4}}) {
      const Tensor tensor = Counting(shape, dtype);
      const std::string file = Must(tools::SerializeNpy(tensor));
      CHECK((file.size() - tensor.bytes().size()) % 64 == 0);
      CHECK(Must(tools::ParseNpy(file)) == tensor);
    }
  }
  CheckFails(tools::SerializeNpy(Counting({1}, DataType::kBf16)), "--format pb");
}

TEST_CASE(".npy files may be big-endian, or in Fortran order") {
  const std::string file =
      NpyFile("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n", "\0\0\0\3\0\1\0\4\0\2\0\5"s);
  CHECK(Must(tools::ParseNpy(file)) == Counting({2, 3}, DataType::kI16));
  for (size_t size = 0; size < file.size(); ++size) CHECK_FALSE(tools::ParseNpy(file.substr(0, size)).ok());
}

TEST_CASE("a bad .npy file says what is wrong with it") {
  const auto parse = [](const std::string& descr, const std::string& shape) {
    return tools::ParseNpy(
        NpyFile("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", "abcd"));
  };
  CheckFails(parse("'<f4'", "(2,)"), "truncated");
  CheckFails(parse("'|u1'", "(2,)"), "too long");
  CheckFails(parse("'<c8'", "()"), "'<c8'");
  CheckFails(parse("[('a', '<f4')]", "()"), "records");
  CheckFails(parse("'<f4'", "1"), "damaged");
  CHECK_FALSE(parse("'<f4'", "(4294967296, 4294967296)").ok());
  CheckFails(tools::ParseNpy("PK\3\4"), ".npz");
}

}  // namespace
}  // namespace omlite::test
