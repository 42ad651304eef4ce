#include "omlite/compiler/compiler.h"
#include "omlite/engine/runtime.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/onnx_fields.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::test {
namespace {

std::string ModelWithMetadata(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::string file = ModelOf(NodeField("Relu", {"x"}, "y") + Field(11, OpenValue("x", {2}, "n")) +
                             Field(12, OpenValue("y")));
  for (const auto& [key, value] : entries) file += Field(14, Field(1, key) + Field(2, value));
  return file;
}

TEST_CASE("a model's metadata reaches the runtime byte for byte, and the last of a repeated key holds") {
  const std::string alphabet("a\nb\0\xff", 5);
  const std::string onnx =
      ModelWithMetadata({{"rate", "8000"}, {"alphabet", alphabet}, {"empty", ""}, {"rate", "16000"}});
  const auto bytes = Must(Must(Compile(std::as_bytes(std::span(onnx)))).Bytes());
  const Model model = Must(Model::FromCopy(bytes));
  REQUIRE(model.metadata().size() == 3);
  CHECK(model.metadata()[0].key == "alphabet");
  CHECK(model.FindMetadata("alphabet").value_or("") == alphabet);
  CHECK(model.FindMetadata("rate").value_or("") == "16000");
  CHECK(model.FindMetadata("empty").has_value());
  CHECK(!model.FindMetadata("producer.0").has_value());
}

TEST_CASE("inspect shortens long metadata between characters, and its JSON has all of it") {
  std::string labels = "x";
  for (int i = 0; i < 100; ++i) labels += "é";
  std::vector<std::vector<std::string>> table;
  tools::AddMetadataRows({{"labels", labels}}, table);
  CHECK(table.at(0).at(1).ends_with("é... (201 B)"));

  const std::string onnx = ModelWithMetadata({{"labels", std::string(100, 'x')}});
  const auto bytes = Must(Must(Compile(std::as_bytes(std::span(onnx)))).Bytes());
  const std::string json = tools::OfflineModelJson(Must(Model::FromCopy(bytes)), 0).Line();
  CHECK(json.find(R"("metadata":{"labels":")" + std::string(100, 'x') + "\"}") != std::string::npos);
}

}  // namespace
}  // namespace omlite::test
