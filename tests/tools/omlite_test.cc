#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// A folder with m.om in it.
struct ModelFolder : Scratch {
  explicit ModelFolder(const om::Image& image) { Must(om::WriteFile(image, *this / "m.om")); }

  void Put(std::string_view name, const Tensor& tensor) const {
    Must(tools::WriteTensorFile(*this / name, tensor));
  }
  Tensor Get(std::string_view name) const { return Must(tools::ReadTensorFile(*this / name)); }

  void CheckRefusesInput(const std::string& input, std::string_view reason) const {
    CheckRefuses({"omlite", "run", "m.om", "--output=out", "--input", input}, 1, reason);
  }
};

TEST_CASE("omlite run reads and writes each format") {
  const ModelFolder folder(DoublingImage());
  for (const std::string format : {"npy", "pb", "bin"}) {
    folder.Put("x." + format, Counting({2, 4}));
    folder.Put("wanted." + format, F32({2, 4}, {0, 2, 4, 6, 8, 10, 12, 14}));
    CheckHas(folder.MustRun({"omlite", "run", "m.om", "--input", "x." + format, "--output", "new/föl der",
                             "--format", format, "--threads=2"}),
             "y  f32[2,4]");
    CHECK(folder.Get("new/föl der/output_0." + format) == folder.Get("wanted." + format));
  }
}

TEST_CASE("omlite run takes inputs by name and in order, and writes real shapes") {
  const ModelFolder folder(EverythingImage());
  folder.Put("x=1.npy", Counting({2, 4}, DataType::kF64));
  folder.Write("square.bin", "\7");
  folder.Put("limit.pb", I64({1}, {3}));
  folder.MustRun(
      {"omlite", "run", "m.om", "--input", "square.bin", "limit.pb", "--input=x=x=1.npy", "--output", "."});
  CHECK(folder.Get("output_0.npy") == F32({2, 4}, {0, 1, 4, 9, 16, 25, 36, 49}));
  CHECK(folder.Get("output_2.npy") == I64({3}, {3, 3, 3}));
}

TEST_CASE("omlite run gives up after --timeout_ms") {
  const ModelFolder folder(EverythingImage());
  folder.Put("x.npy", Counting({2, 4}));
  folder.Write("square.bin", "\1");
  folder.Put("limit.npy", I64({1}, {1e18}));
  folder.CheckRefuses({"omlite", "run", "m.om", "--input", "x.npy", "square.bin", "limit.npy", "--output=out",
                       "--timeout_ms=20"},
                      1, "the run passed its deadline");
}

TEST_CASE("omlite run names what is wrong with an input") {
  const ModelFolder folder(DoublingImage());
  folder.Put("ints.npy", Counting({2, 4}, DataType::kI32));
  folder.Put("turned.npy", Counting({4, 2}));
  folder.Put("short.bin", Counting({7}));
  folder.Write("x.txt", "1 2 3");
  folder.CheckRefusesInput("ints.npy", "'ints.npy' holds i32[2,4], but input 'x' is f32[2,4]");
  folder.CheckRefusesInput("turned.npy", "input 'x' is f32[2,4], not [4,2]");
  folder.CheckRefusesInput("short.bin", "'short.bin' has 28 bytes, but input 'x' is f32[2,4] and takes 32");
  folder.CheckRefusesInput("x.txt", "must be .npy, .pb or raw .bin");
  folder.CheckRefusesInput("none.npy", "cannot open 'none.npy'");
  folder.CheckRefusesInput("z=ints.npy", "no input 'z'");
  folder.CheckRefuses({"omlite", "run", "m.om", "--output=out"}, 1, "input 'x' has no file");
  folder.CheckRefuses({"omlite", "run", "m.om", "--output=out", "--input", "a", "b"}, 1,
                      "'b' is one file too many");
  folder.CheckRefuses({"omlite", "run", "m.om", "--output=out", "--input", "x=a", "x=b"}, 1, "given twice");
  folder.Write("cut.om", folder.Read("m.om").substr(0, 100));
  folder.CheckRefuses({"omlite", "run", "cut.om", "--output=out"}, 1, "cut.om: the file is truncated");
}

TEST_CASE("omlite run picks the gear from shapes or sizes") {
  const ModelFolder folder(DoublingImage({1, 3, 2}));
  for (const std::string file : {"x.npy", "x.bin"}) {
    folder.Put(file, Counting({2, 4}));
    CheckHas(folder.MustRun({"omlite", "run", "m.om", "--input", file, "--output=."}), "f32[2,4]");
    folder.Put(file, Counting({5, 4}));
  }
  folder.CheckRefusesInput("x.npy", "the gears have [1,4], [3,4], [2,4]");
  folder.CheckRefusesInput("x.bin", "in its gears it takes 16, 48, 32");

  om::Image image = DoublingImage({2, 2});
  image.plans[1].inputs[0].type.shape = image.plans[1].outputs[0].type.shape = {4, 2};
  const ModelFolder alike(image);
  alike.Put("x.bin", Counting({8}));
  alike.CheckRefusesInput("x.bin", "choose one with --input_shape");
  CheckHas(alike.MustRun({"omlite", "run", "m.om", "--input=x.bin", "--input_shape=x:4,2", "--output=."}),
           "f32[4,2]");
}

TEST_CASE("omlite bench makes up inputs and reports its times") {
  const ModelFolder folder(EverythingImage());
  const std::string json =
      folder.MustRun({"omlite", "bench", "m.om", "--runs", "3", "--json", "--simd=scalar"});
  for (const char* part : {"\"median_ms\": ", "\"min_ms\": ", "\"load_ms\": ", "\"runs\": 3,", "\"scalar\""})
    CheckHas(json, part);
  CheckHas(folder.MustRun({"omlite", "bench", "m.om", "--runs=1", "--threads=2"}), "1 run on 2 threads");
}

TEST_CASE("omlite inspect describes an .om file, and its names stay text") {
  om::Image image = EverythingImage();
  image.plans[0].inputs[0].name = "x\x1b[2J\"";
  const ModelFolder folder(image);
  const std::string json = folder.MustRun({"omlite", "inspect", "m.om", "--json"});
  for (const char* part :
       {"\"arena_bytes\": 576,", "\"worker_bytes\": 64,", "\"weight_bytes\": 192,", "\"macs\": 24,",
        "\"arena_lower_bound_bytes\": ", "\"ai_core\"", "\"ai_cpu\"", "\"first node\"", R"("x\u001b[2J\"")"})
    CheckHas(json, part);
  const std::string text = folder.MustRun({"omlite", "inspect", "m.om", "--tasks"});
  for (const char* part :
       {"x\\x1b[2J\": f32[2,4]", "counted: i64[8] at most", "sum: f32[2,4]", "map (by hand)"})
    CheckHas(text, part);
  folder.CheckRefuses({"omlite", "inspect", "m.om", "--gear=1"}, 1, "no gear 1");
  folder.CheckRefuses({"omlite", "run", "m.om", "--output=."}, 1, "input 'x\\x1b[2J\"' has no file");
}

TEST_CASE("omlite inspect describes an ONNX file") {
  const Scratch folder;
  const std::string model = SourcePath("samples/demo/fashion.onnx");
  CheckHas(folder.MustRun({"omlite", "inspect", model}), "image: f32[1,1,28,28]");
  CheckHas(folder.MustRun({"omlite", "inspect", model, "--json"}), "\"ai.onnx\": 17");
}

TEST_CASE("omlite has help with examples, and wrong usage is status 2") {
  const ModelFolder folder(DoublingImage());
  CheckHas(folder.MustRun({"omlite", "--help"}), "Examples:");
  CheckHas(folder.MustRun({"omlite", "--version"}), "omlite 2.");
  for (const std::string command : {"run", "bench", "inspect"})
    CheckHas(folder.MustRun({"omlite", command, "--help"}), "Examples:\n  omlite " + command);
  folder.CheckRefuses({"omlite"}, 2, "inspect");
  folder.CheckRefuses({"omlite", "walk"}, 2, "walk");
  folder.CheckRefuses({"omlite", "run", "m.om"}, 2, "--output is required");
  folder.CheckRefuses({"omlite", "run", "m.om", "--output=.", "--format=csv"}, 2,
                      "'csv' is not one of npy, pb, bin");
  folder.CheckRefuses({"omlite", "bench", "m.om", "--threads=0"}, 2, "from 1 to 256");
  folder.CheckRefuses({"omlite", "bench", "m.om", "--runs=2.5"}, 2, "not a whole number");
}

#ifndef OMLITE_SANITIZE
TEST_CASE("running out of memory is a message, not a crash") {
  const Scratch::Outcome outcome = ModelFolder(DoublingImage())
                                       .Run({"omlite", "run", "m.om", "--input=x.bin", "--output=."},
                                            "truncate -s 1G x.bin; ulimit -v 300000");
  CHECK(outcome.status == 1);
  CheckHas(outcome.err, "out of memory");
}
#endif

}  // namespace
}  // namespace omlite::test
