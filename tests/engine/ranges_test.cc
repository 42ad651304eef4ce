// Sessions of models with open sizes.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "omlite/graph/evaluate.h"
#include "omlite/models/properties.h"
#include "omlite/models/unpack.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/ranged_graphs.h"

namespace omlite::test {
namespace {

Model RangedModel(std::string_view text, const CompileOptions& options = {}) {
  return Must(Model::FromCopy(Must(Must(Compile(GraphFrom(text), options)).Bytes())));
}

ops::Tensors RangedInputs(int64_t n, int64_t m, double count) {
  return {NoiseOf({DataType::kF32, {n, 8}}, n), NoiseOf({DataType::kF32, {m, 8}}, 100 + m), I64({}, {count})};
}

Result<ops::Tensors> RunShaped(Runner& runner, const ops::Tensors& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ShapeRequest request{i, inputs[i].shape()};
    OMLITE_TRY(runner.session().SetInputShapes({&request, 1}));
  }
  return runner.TryRun(inputs);
}

Ints OutputSides(const Session& session, TensorId output) {
  const std::span<const int64_t> shape = Must(session.OutputShape(output));
  return {shape.begin(), shape.end()};
}

TEST_CASE("one session runs at any sizes in range, with the same bits on any number of threads") {
  const Graph graph = GraphFrom(kRangedGraph);
  for (const char* profile : {"host", "a2a3"}) {
    const CompiledModel compiled =
        Must(Compile(graph, {.soc_version = profile, .precision = {.mode = PrecisionMode::kOrigin}}));
    Runner one(compiled);
    Runner three(compiled, {.threads = 3});
    Runner checked(compiled, {.check = true});
    for (const auto& [n, m, count] :
         {std::tuple{40, 24, 30}, {1, 0, 0}, {17, 17, 5}, {1, 1, 1}, {33, 2, 0}, {40, 24, 30}}) {
      INFO(std::string(profile), " ", n, " ", m, " ", count);
      const ops::Tensors inputs = RangedInputs(n, m, count);
      const ops::Tensors outputs = Must(RunShaped(one, inputs));
      CheckTensors(outputs, Must(Evaluate(graph, inputs)), 1e-5);
      CHECK(Must(RunShaped(three, inputs)) == outputs);
      CHECK(Must(RunShaped(checked, inputs)) == outputs);
    }
  }
}

TEST_CASE("a model lists its open dimensions, and a session gives the real shapes") {
  const Model model = RangedModel(kRangedGraph);
  REQUIRE(model.dimensions().size() == 2);
  CHECK((model.dimensions()[0].name == "n" && model.dimensions()[0].low == 1 &&
         model.dimensions()[0].high == 40));
  CHECK(model.dimensions()[1].name == "m");
  CHECK(std::ranges::equal(model.inputs()[1].least_shape, Ints{0, 8}));
  CHECK((model.outputs()[2].sized_by_data && !model.outputs()[1].sized_by_data));
  CHECK(Must(Load(DoublingImage({1, 3}))).dimensions().empty());

  Session session = Must(Session::Create(model));
  CHECK(OutputSides(session, "joined") == Ints{64, 8});
  Must(session.SetInputShape("x", {7, 8}));
  Must(session.SetInputShape("other", {3, 8}));
  CHECK(Must(session.Input<float>("x")).size() == 56);
  CHECK(OutputSides(session, "joined") == Ints{10, 8});
  CHECK(OutputSides(session, "head") == Ints{30, 20});
  Must(session.Input<int64_t>("count"))[0] = 2;
  Must(session.Run());
  CHECK(OutputSides(session, "head") == Ints{2, 20});
  CHECK(Copied<int64_t>(session, "places") == Ints{0, 1});
  CHECK(Copied<int64_t>(session, "sizes") == Ints{7, 5});
  Must(session.SetInputShape("x", {8, 8}));
  CHECK(OutputSides(session, "head") == Ints{30, 20});
  CHECK(std::ranges::equal(model.inputs()[0].shape, Ints{40, 8}));
}

TEST_CASE("a session with open sizes needs exactly the stated arena") {
  const Model model = RangedModel(kRangedGraph);
  const size_t bytes = model.arena_bytes();
  const om::Pages pages = Must(om::Pages::Allocate(bytes + 128));
  std::ranges::fill(pages.bytes(), std::byte{0x5A});
  const std::span<std::byte> arena = pages.bytes().subspan(64, bytes);
  CHECK(Session::Create(model, {.arena = arena.first(bytes - 1)}).code() == Code::kArenaTooSmall);
  Session session = Must(Session::Create(model, {.arena = arena}));
  CHECK(std::ranges::count(pages.bytes(), std::byte{0x5A}) == bytes + 128);
  Must(session.Input<int64_t>("count"))[0] = 30;
  Must(session.Run());
  CHECK(std::ranges::count(pages.bytes().first(64), std::byte{0x5A}) == 64);
  CHECK(std::ranges::count(pages.bytes().last(64), std::byte{0x5A}) == 64);
}

TEST_CASE("bound buffers need only the present size") {
  const Model model = RangedModel("size n 1 100  x: f32[n]  return y: Concat(Neg(x), x)");
  Session session = Must(Session::Create(model));
  const std::vector<float> x = {1, 2, 3};
  std::vector<float> y(7, 9);
  CheckFails(session.BindInput("x", x), "is f32[100] (400 bytes), but its buffer has 12 bytes");
  Must(session.SetInputShape("x", {3}));
  Must(session.BindInput("x", x));
  Must(session.BindOutput("y", y));
  Must(session.Run());
  CHECK(y == std::vector<float>{-1, -2, -3, 1, 2, 3, 9});
  Must(session.SetInputShape("x", {1}));
  Must(session.Run());
  CHECK(y == std::vector<float>{-1, 1, -3, 1, 2, 3, 9});
  CHECK(Must(session.Output<float>("y")).size() == 2);
  Must(session.SetInputShape("x", {4}));
  CheckFails(session.Run(), "input 'x' is f32[4] (16 bytes), but its buffer has 12 bytes");
  Must(session.UnbindInput("x"));
  CheckFails(session.Run(), "output 'y' is f32[8] (32 bytes), but its buffer has 28 bytes");
}

TEST_CASE("a state follows an open dimension, and is reset when that changes") {
  const Model model = RangedModel(kRangedStateGraph, {.states = {{"total", "previous"}}});
  Session session = Must(Session::Create(model));
  const auto step = [&](int64_t n) {
    Must(session.SetInputShape("x", {n}));
    std::ranges::fill(Must(session.Input<float>("x")), 1.0F);
    Must(session.Run());
    return Copied<float>(session, "y");
  };
  CHECK(step(50) == std::vector<float>(50, -1));
  CHECK(step(3) == std::vector<float>(3, -1));
  CHECK(step(3) == std::vector<float>(3, -2));
  CHECK(Must(session.State<float>(0)).size() == 3);
  CHECK(!session.SetInputShape("x", {51}).ok());
  CHECK(step(3) == std::vector<float>(3, -3));
  CHECK(step(50) == std::vector<float>(50, -1));
}

TEST_CASE("guards and sizes from data fail the run, and the session stays usable") {
  Runner runner(GraphFrom(kRangedGraph), {});
  const auto fails = [&](const ops::Tensors& inputs, std::string_view words) {
    const Status status = RunShaped(runner, inputs).status();
    CHECK(status.code() == Code::kOutOfRange);
    CheckFails(status, words);
    Must(RunShaped(runner, RangedInputs(5, 5, 5)));
  };
  fails(RangedInputs(3, 4, 0), "m must be at most n, but they are 4 and 3");
  fails(RangedInputs(3, 3, 4), "kept must be at most n, but they are 4 and 3");
  fails(RangedInputs(40, 3, 31), "a size of 31, outside its bounds of 0 to 30");
  fails(RangedInputs(40, 3, -1), "a size of -1");
}

TEST_CASE("an integer from data may be any i64") {
  Runner runner(GraphFrom(R"graph(size k -9223372036854775808 9223372036854775807 from_data
                             k: i64[]
                             Size(k, variable=k)
                             return Iota(count="min(max(3*k+2,0),9)"))graph"),
                {});
  for (const auto& [k, count] : {std::pair<int64_t, int64_t>{INT64_MIN, 0}, {-1, 0}, {1, 5}, {INT64_MAX, 9}})
    CHECK(runner.Run({Tensor::Scalar(k)})[0].shape() == Ints{count});
}

TEST_CASE("an axis that follows from other inputs may be set before or after them") {
  const Model model = RangedModel(R"(size past 0 10  size fresh 1 5
                                     mask: f32["past+fresh"]  a: f32[past]  b: f32[fresh]
                                     return y: Add(mask, Concat(a, b)))");
  Session session = Must(Session::Create(model));
  Must(session.SetInputShape("mask", {4}));
  Must(session.SetInputShape("a", {3}));
  CheckFails(session.Run(), "the shape of input 'mask' does not suit the others");
  Must(session.SetInputShape("b", {1}));
  Must(session.Run());
  CHECK(OutputSides(session, "y") == Ints{4});
}

TEST_CASE("a size out of range is refused with the flag that would allow it") {
  const Model compiled = RangedModel("size n 2 40  x: f32[1,n,8]  z: f32[n]  return Neg(x), Neg(z)");
  std::vector<std::vector<uint8_t>> bytecodes;
  for (const om::LoadedProgram& loaded : compiled.contents().programs)
    bytecodes.emplace_back(loaded.bytecode.begin(), loaded.bytecode.end());
  om::Image image = om::Unpack(compiled.contents(), bytecodes);
  SizeVariable& variable = image.plans[0].variables[0];
  variable.high_is_chosen = true;
  const auto refusal = [&](std::initializer_list<int64_t> shape) {
    const Model model = Must(Load(image));
    Session session = Must(Session::Create(model));
    const Status status = session.SetInputShape("x", shape);
    CHECK(status.code() == Code::kInvalidArgument);
    CHECK(std::ranges::equal(session.inputs()[0].shape, Ints{1, 40, 8}));
    return std::string(status.message());
  };
  CHECK(refusal({1, 41, 8}) ==
        "input 'x' cannot be [1,41,8]: its dimension 'n' is from 2 to 40, not 41; convert the model again "
        "with --dim n=2~41");
  CHECK(refusal({1, 0, 8}).ends_with("not 0, and the model allows no other"));
  CHECK(refusal({1, 1, 8}).ends_with("convert it for that alone with --dim n=1~1"));
  CHECK(
      refusal({1, 5}) ==
      "input 'x' is f32[1,2~40,8], not [1,5]; for another shape, convert the model again with --input_shape");
  CHECK(refusal({4, 5, 8}).ends_with("--input_shape"));

  image.properties = {{om::DimensionKey("z", 0), "other"}, {om::DimensionKey("x", 0), "batch size"}};
  CHECK(refusal({4, 5, 8}).ends_with("not [4,5,8]; convert the model again with --dim 'batch size'=1~4"));
  CHECK(refusal({4, 5, 9}).ends_with("--input_shape"));
  image.properties.push_back({om::DimensionKey("x", 2), "x:2"});
  CHECK(refusal({4, 5, 3}).ends_with("with --dim 'batch size'=1~4 --dim x:2=3~8"));

  variable.name = "it's $(n)";
  CHECK(refusal({1, 41, 8}).ends_with(R"(--dim 'it'\''s $(n)'=2~41)"));
  variable.name =
      "a\x1b"
      "b";
  CHECK(refusal({1, 41, 8}).ends_with(R"(--dim $'a\x1bb'=2~41)"));

  Session session = Must(Session::Create(compiled));
  const Ints x = {1, 3, 8};
  const Ints z = {4};
  const ShapeRequest both[] = {{"x", x}, {"z", z}};
  CheckFails(session.SetInputShapes(both), "its dimension 'n' is also given as 3");
  CHECK(session.inputs()[1].shape[0] == 40);
}

/// The bytes of the pages that lie wholly inside `bytes` and are in memory.
size_t ResidentBytes(std::span<std::byte> bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  bytes = bytes.subspan(-reinterpret_cast<uintptr_t>(bytes.data()) % page);
  std::vector<unsigned char> pages(bytes.size() / page);
  REQUIRE(mincore(bytes.data(), pages.size() * page, pages.data()) == 0);
  return page * std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1) != 0; });
}

TEST_CASE("resident memory follows the real size, in an arena that may pass the machine's memory") {
  const Model model = RangedModel(R"(size n 1 8000000
                                     x: f32[n,256]
                                     previous: f32[n,256]
                                     total = Add(Softmax(x), previous)
                                     return y: MatMul(total, f32[256,256]{...}), total: total)",
                                  {.states = {{"total", "previous"}}});
  REQUIRE(model.arena_bytes() > size_t{20} << 30);
  Session session = Must(Session::Create(model));
  const std::span<std::byte> arena(Must(session.StateBytes(0)).data(), model.arena_bytes());
  CHECK(ResidentBytes(arena) == 0);
  Must(session.SetInputShape("x", {64, 256}));
  Must(session.Run());
  CHECK(ResidentBytes(arena) >= size_t{128} << 10);
  CHECK(ResidentBytes(arena) < size_t{1} << 20);
}

}  // namespace
}  // namespace omlite::test
