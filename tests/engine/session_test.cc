#include <algorithm>
#include <array>

#include "omlite/models/contents.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"

namespace omlite::test {
namespace {

using Floats = std::vector<float>;

const Floats kOneToEight = {1, 2, 3, 4, 5, 6, 7, 8};
const Floats kDoubled = {2, 4, 6, 8, 10, 12, 14, 16};

void FillX(Session& session, const Floats& values) {
  const std::span<float> x = Must(session.Input<float>("x"));
  REQUIRE(x.size() == values.size());
  std::copy(values.begin(), values.end(), x.begin());
}

std::string ShapeText(const Session& session, TensorId output) {
  return ToString(Must(session.OutputShape(output)));
}

TEST_CASE("a model describes itself") {
  const Model model = Must(Load(EverythingImage()));
  CHECK(model.profile() == "host");
  CHECK(model.gear_count() == 1);
  REQUIRE(model.inputs().size() == 3);
  CHECK(model.inputs()[0].name == "x");
  CHECK(model.inputs()[0].bytes == 32);
  CHECK(model.inputs()[1].dtype == DataType::kBool);
  CHECK(ToString(model.outputs()[2].shape) == "[8]");
  CHECK(model.outputs()[2].sized_by_data);
  CHECK(model.states()[0].name == "sum");
  CHECK(model.inputs(1).empty());
  CHECK(model.arena_bytes() == 9 * 64);
  CHECK(model.worker_bytes() == 64);
  CHECK(model.weight_bytes() == 3 * 64);
}

TEST_CASE("FromMemory borrows aligned bytes, and FromCopy takes any") {
  std::vector<std::byte> bytes = BytesOf(EverythingImage());
  const Model borrowing = Must(Model::FromMemory(bytes));
  CHECK(&borrowing.contents().weights.back() == &bytes.back());

  std::vector<std::byte> shifted(bytes.size() + 1);
  std::copy(bytes.begin(), bytes.end(), shifted.begin() + 1);
  CheckFails(Model::FromMemory(std::span(shifted).subspan(1)), "FromCopy");
  const Model model = Must(Model::FromCopy(std::span(shifted).subspan(1)));
  std::fill(shifted.begin(), shifted.end(), std::byte{0});
  CHECK(Must(Must(Session::Create(model)).State<float>("sum")).size() == 8);
}

TEST_CASE("inputs keep their values, and moving the model or session disturbs nothing") {
  Model model = Must(Load(DoublingImage()));
  Session session = Must(Session::Create(model, {.threads = 2}));
  FillX(session, kOneToEight);
  const Model moved_model = std::move(model);
  Session moved = std::move(session);
  for (int run = 0; run < 2; ++run) {
    Must(moved.Run());
    CHECK(Copied<float>(moved, "y") == kDoubled);
  }
}

TEST_CASE("a wrong name, position or type gets the choices") {
  const Model model = Must(Load(EverythingImage()));
  Session session = Must(Session::Create(model));
  CheckFails(session.Input<float>("image"), "no input 'image'; it has 3: 'x', 'square', 'limit'");
  CheckFails(session.Output<float>(3), "no output 3");
  CheckFails(session.Output<float>(-1), "no output");
  CheckFails(session.State<float>(std::string("h")), "no state 'h'");
  CheckFails(session.Input<double>(0), "input 'x' is f32[2,4], not f64");
  std::vector<int32_t> integers(8);
  CheckFails(session.BindInput("x", integers), "input 'x' is f32[2,4], not i32");
  CheckFails(session.BindOutput("y", integers), "output 'y' is f32[2,4], not i32");
  CheckFails(Session::Create(model, {.threads = 0}), "1 to 256 threads");
  CheckFails(Session::Create(model, {.simd_target = "mmx"}), "scalar");
  CHECK(std::string(Must(Session::Create(model, {.simd_target = "scalar"})).simd_target()) == "scalar");
}

TEST_CASE("a session needs exactly the stated memory") {
  const Model model = Must(Load(EverythingImage()));
  alignas(kAlignment) std::array<std::byte, 2048> memory;
  memory.fill(std::byte{0xA5});
  const std::span arena = std::span(memory).subspan(64, model.arena_bytes());
  const std::span workers = std::span(memory).subspan(1024, 2 * model.worker_bytes());

  CHECK(Session::Create(model, {.arena = arena.first(arena.size() - 1)}).code() == Code::kArenaTooSmall);
  CHECK(Session::Create(model, {.threads = 3, .worker_memory = workers}).code() == Code::kArenaTooSmall);
  CheckFails(Session::Create(model, {.arena = std::span(memory).subspan(8)}), "multiple of 64");
  CheckFails(Session::Create(model, {.arena = arena, .worker_memory = arena}), "overlaps");

  Session session = Must(Session::Create(model, {.threads = 2, .arena = arena, .worker_memory = workers}));
  FillX(session, kOneToEight);
  Must(session.Input<bool>("square"))[0] = false;
  Must(session.Input<int64_t>("limit"))[0] = 8;
  Must(session.Run());
  CHECK(Copied<float>(session, "sums") == Floats{12, 14, 16, 18, 20, 22, 24, 26});
  for (const std::span used : {arena, workers}) {
    CHECK(std::count(used.begin(), used.end(), std::byte{0xA5}) < std::ssize(used));
    std::fill(used.begin(), used.end(), std::byte{0xA5});
  }
  CHECK(std::count(memory.begin(), memory.end(), std::byte{0xA5}) == std::ssize(memory));
}

TEST_CASE("bound buffers are used in place, and may change places between runs") {
  const Model model = Must(Load(DoublingImage()));
  Session session = Must(Session::Create(model));
  Floats a = kOneToEight;
  Floats b(8);
  Must(session.BindInput("x", a));
  Must(session.BindOutput("y", b));
  Must(session.Run());
  CHECK(a == kOneToEight);
  CHECK(b == kDoubled);
  CHECK(Must(session.Output<float>("y")).data() == b.data());
  CheckFails(session.Input<float>("x"), "is bound");

  Must(session.BindInput("x", b));
  CheckFails(session.Run(), "output 'y' is f32[2,4] (32 bytes), but its buffer overlaps that of input 'x'");
  Must(session.BindOutput("y", a));
  Must(session.Run());
  CHECK(a[7] == 32);

  Must(session.UnbindInput("x"));
  Must(session.UnbindOutput("y"));
  FillX(session, kOneToEight);
  Must(session.Run());
  CHECK(Copied<float>(session, 0) == kDoubled);
  CHECK(a[7] == 32);
}

TEST_CASE("a buffer of the wrong size, alignment or place is refused, and changes nothing") {
  const Model model = Must(Load(EverythingImage()));
  Session session = Must(Session::Create(model));
  Floats floats(16);
  const std::span all(floats);
  CheckFails(session.BindInput("x", all.first(7)),
             "input 'x' is f32[2,4] (32 bytes), but its buffer has 28 bytes");
  CheckFails(session.BindInput("x", all), "has 64 bytes");
  CheckFails(session.BindOutput("y", all.first(7)), "has 28 bytes");
  CheckFails(session.BindInputBytes("x", std::as_bytes(all).subspan(1, 32)), "multiple of 4");
  CheckFails(session.BindInput("x", Must(session.Output<float>("y"))), "session's own memory");
  const std::span weights = model.contents().weights;
  CheckFails(session.BindOutputBytes("y", {const_cast<std::byte*>(weights.data()), weights.size()}),
             "weights");
  CHECK(session.Input<float>("x").ok());

  Must(session.BindOutput("y", all));
  Must(session.BindOutput("sums", all.subspan(7)));
  CheckFails(session.Run(), "overlaps that of output 'y'");
  Must(session.BindOutput("sums", all.subspan(8)));
  Must(session.Run());
}

TEST_CASE("empty tensors and a model without tasks run") {
  om::Image image = DoublingImage({0});
  image.plans.push_back(image.plans[0]);
  image.plans[1].tasks.clear();
  const Model model = Must(Load(image));
  Session session = Must(Session::Create(model, {.threads = 2}));
  Must(session.BindInput("x", std::span<const float>()));
  for (const size_t gear : {0, 1}) {
    Must(session.SetGear(gear));
    Must(session.Run());
    CHECK(Must(session.Output<float>("y")).empty());
  }
}

TEST_CASE("the input shapes pick the gear") {
  const Model model = Must(Load(DoublingImage({1, 40, 2})));
  CHECK(model.arena_bytes() == 2 * 40 * 16);
  Session session = Must(Session::Create(model));
  CHECK(session.gear() == 1);
  Must(session.Run());

  Must(session.SetInputShape("x", {2, 4}));
  CHECK(session.gear() == 2);
  FillX(session, kOneToEight);
  Must(session.Run());
  CHECK(Copied<float>(session, "y") == kDoubled);
  CHECK(ShapeText(session, "y") == "[2,4]");

  CheckFails(session.SetInputShape("x", {3, 4}),
             "no gear has 'x' [3,4]; the gears have [1,4], [40,4], [2,4]");
  CheckFails(session.SetInputShape("z", {2, 4}), "no input 'z'");
  CheckFails(session.SetGear(3), "no gear 3");
  CHECK(session.gear() == 2);

  const Model fixed = Must(Load(DoublingImage()));
  CheckFails(Must(Session::Create(fixed)).SetInputShape(0, {8}), "input 'x' is f32[2,4], not [8]");
}

TEST_CASE("buffers stay bound across gears, as long as they are long enough") {
  const Model model = Must(Load(DoublingImage({1, 2, 3})));
  Session session = Must(Session::Create(model));
  Floats y(8);
  Must(session.SetGear(1));
  Must(session.BindInput("x", kOneToEight));
  Must(session.BindOutput("y", y));
  Must(session.SetGear(2));
  CheckFails(session.Run(), "its buffer has 32 bytes");
  CheckFails(session.Output<float>("y"), "its buffer has 32 bytes");
  Must(session.SetGear(0));
  Must(session.Run());
  CHECK(y == Floats{2, 4, 6, 8, 0, 0, 0, 0});
}

TEST_CASE("a branch takes one side, and state lasts until it is reset") {
  const Model model = Must(Load(EverythingImage()));
  Session session = Must(Session::Create(model));
  Session other = Must(Session::Create(model));
  const auto run = [&](bool square) {
    Must(session.Input<bool>("square"))[0] = square;
    Must(session.Run());
    return Copied<float>(session, "sums")[2];
  };
  FillX(session, kOneToEight);
  CHECK(run(true) == 10 + 9);
  CHECK(run(false) == 10 + 9 + 6);
  CHECK(Must(session.State<float>("sum"))[2] == 25);
  CHECK(Must(other.State<float>("sum"))[2] == 10);
  session.ResetState();
  CHECK(run(false) == 10 + 6);
  Must(session.State<float>(0))[2] = 100;
  CHECK(run(false) == 106);
}

TEST_CASE("a state without a first value starts as zeros, whatever the arena held") {
  om::Image image = EverythingImage();
  image.states[0].initial_offset.reset();
  const Model model = Must(Load(image));
  alignas(kAlignment) std::array<std::byte, 1024> arena;
  arena.fill(std::byte{0xA5});
  Session session = Must(Session::Create(model, {.arena = arena}));
  CHECK(Must(session.State<float>(0))[7] == 0);
}

TEST_CASE("a loop sizes an output, within its bound") {
  const Model model = Must(Load(EverythingImage()));
  Session session = Must(Session::Create(model));
  CHECK(ShapeText(session, "counted") == "[8]");
  int64_t& limit = Must(session.Input<int64_t>("limit"))[0];
  for (const int64_t trips : {3, 0, 8}) {
    limit = trips;
    Must(session.Run());
    CHECK(Copied<int64_t>(session, "counted") == Ints(trips, trips));
    CHECK(ShapeText(session, "counted") == ToString(Ints{trips}));
  }
  limit = 9;
  CheckFails(session.Run(), "output 'counted' is i64[8] at most, but the run made it [9]");
  CHECK(ShapeText(session, "counted") == "[8]");
}

}  // namespace
}  // namespace omlite::test
