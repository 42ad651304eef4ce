// A model with 3 GB of weights. It takes 7 GB of disk, so only the long mode runs it.

#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/onnx_fields.h"
#include "omlite/tools/files/tensor_file.h"

// A sanitizer's own memory would hide the converter's.
#ifndef OMLITE_SANITIZE

namespace omlite::test {
namespace {

/// 3x3 convolutions, then matrix products. Layer n moves each channel or column n places on, so no two have
/// the same weights and the result is known.
class LargeModel {
 public:
  static constexpr int64_t kChannels = 512;
  static constexpr int64_t kSide = 16;
  static constexpr int64_t kColumns = 4096;
  static constexpr int64_t kCount = kChannels * kSide * kSide;

  explicit LargeModel(const Scratch& folder) : weights_(folder / "weights.bin", std::ios::binary) {
    for (int64_t i = 0; i < kCount; ++i) input.push_back(static_cast<double>(i % 251) / 256);
    output = input;
    for (int64_t shift = 1; shift <= 160; ++shift) AddConvolution(shift);
    graph_ += Field(5, Field(1, 2) + Field(2, 7) + Field(7, -1) + Field(7, kColumns) + Field(8, "shape"));
    AddNode("Reshape", "shape");
    for (int64_t shift = 1; shift <= 24; ++shift) AddProduct(shift);
    REQUIRE(weights_.flush().good());
    folder.Write("m.onnx", ModelOf(graph_ + Field(11, OpenValue("x", {kChannels, kSide, kSide})) +
                                   Field(12, OpenValue(last_, {kColumns}))));
  }

  Numbers input;
  Numbers output;
  int64_t weight_bytes = 0;

 private:
  void AddConvolution(int64_t shift) {
    std::vector<float> w(kChannels * kChannels * 9);
    for (int64_t from = 0; from < kChannels; ++from)
      w[((((from + shift) % kChannels * kChannels) + from) * 9) + 4] = 1;
    const std::string padded = Field(1, "auto_pad") + Field(4, "SAME_UPPER") + Field(20, 3);
    AddNode("Conv", AddWeight({kChannels, kChannels, 3, 3}, w), Field(5, padded));
    std::rotate(output.begin(), output.end() - (shift * kSide * kSide), output.end());
  }

  void AddProduct(int64_t shift) {
    std::vector<float> w(kColumns * kColumns);
    for (int64_t from = 0; from < kColumns; ++from) w[(from * kColumns) + ((from + shift) % kColumns)] = 1;
    AddNode("MatMul", AddWeight({kColumns, kColumns}, w));
    for (auto row = output.begin(); row != output.end(); row += kColumns)
      std::rotate(row, row + kColumns - shift, row + kColumns);
  }

  std::string AddWeight(const Shape& shape, const std::vector<float>& numbers) {
    const std::string offset = std::to_string(weight_bytes);
    std::string tensor = Field(2, 1) + Field(8, "w" + offset) + Field(14, 1) +
                         Field(13, Field(1, "location") + Field(2, "weights.bin")) +
                         Field(13, Field(1, "offset") + Field(2, offset));
    for (const int64_t size : shape) tensor += Field(1, size);
    graph_ += Field(5, tensor);
    const int64_t bytes = std::ssize(numbers) * int64_t{sizeof(float)};
    weights_.write(reinterpret_cast<const char*>(numbers.data()), bytes);
    weight_bytes += bytes;
    return "w" + offset;
  }

  void AddNode(const std::string& type, const std::string& constant, const std::string& rest = "") {
    graph_ += NodeField(type, {last_, constant}, "after " + constant, rest);
    last_ = "after " + constant;
  }

  std::ofstream weights_;
  std::string graph_;
  std::string last_ = "x";
};

TEST_CASE("3 GB of weights convert in under twice that much memory, and run" *
          doctest::skip(std::getenv("OMLITE_TEST_FULL") == nullptr)) {
  const Scratch folder;
  const LargeModel model(folder);
  REQUIRE(model.weight_bytes > 3'000'000'000);
  Must(tools::WriteTensorFile(
      folder / "x.npy", F32({1, LargeModel::kChannels, LargeModel::kSide, LargeModel::kSide}, model.input)));
  for (const std::string mode : {"origin", "fp16"}) {
    CAPTURE(mode);
    folder.MustRun({"atc-lite", "m.onnx", "--input_shape=x:1,512,16,16", "--precision_mode_v2=" + mode});
    rusage children = {};  // Its peak is that of the largest.
    REQUIRE(getrusage(RUSAGE_CHILDREN, &children) == 0);
    MESSAGE(fmt::format("{} MB of weights, {} MB at the peak", model.weight_bytes / 1'000'000,
                        children.ru_maxrss * 1024 / 1'000'000));
    CHECK(children.ru_maxrss * 1024 < 2 * model.weight_bytes);
    folder.MustRun({"omlite", "run", "m.om", "--input=x.npy", "--output=.", "--threads=2"});
    CheckTensor(Must(tools::ReadTensorFile(folder / "output_0.npy")),
                F32({LargeModel::kCount / LargeModel::kColumns, LargeModel::kColumns}, model.output), 1e-3);
    REQUIRE(std::remove((folder / "m.om").c_str()) == 0);
  }
}

}  // namespace
}  // namespace omlite::test

#endif
