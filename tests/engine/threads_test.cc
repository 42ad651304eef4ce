#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <ctime>
#include <thread>

#include "omlite/compiler/compile.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// y = x * (tasks + 1), by one addition a task.
om::Image ChainImage(int64_t rows, int64_t cols, int tasks) {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor x = AddInput(plan, "x", {DataType::kF32, {rows, cols}});
  const om::CpuTensor y = AddOutput(plan, "y", x.type);
  for (int i = 0; i < tasks; ++i)
    plan.tasks.push_back(CoreRows(image, isa::Opcode::kTAdd, y, i == 0 ? x : y, x));
  return image;
}

void FillWith(Session& session, float value) { std::ranges::fill(Must(session.Input<float>(0)), value); }

std::vector<uint32_t> BitsOfOutput(const Session& session, TensorId output) {
  std::vector<uint32_t> bits;
  const std::span<const float> values = Must(session.Output<float>(output));
  for (const float value : values) bits.push_back(std::bit_cast<uint32_t>(value));
  return bits;
}

TEST_CASE("each block of each task runs exactly once") {
  for (const int64_t rows : {1, 2, 3, 7, 64}) {
    const Model model = Must(Load(ChainImage(rows, 256, 50)));
    for (const int threads : {1, 2, 3, 4, 9}) {
      Session session = Must(Session::Create(model, {.threads = threads}));
      for (int run = 1; run <= 5; ++run) {
        FillWith(session, static_cast<float>(run));
        Must(session.Run());
        CHECK(Copied<float>(session, "y") == std::vector<float>(rows * 256, 51.0F * run));
      }
    }
  }
}

TEST_CASE("a network gives the same bits on 1 to 4 threads") {
  CompileOptions options;
  options.onnx.input_shapes = {{"image", {8, 1, 28, 28}}};
  const Model model =
      Must(Model::FromCopy(Must(Must(Compile(SourcePath("samples/demo/fashion.onnx"), options)).Bytes())));
  const auto& tasks = model.contents().plans[0].tasks;
  REQUIRE(
      std::any_of(tasks.begin(), tasks.end(), [](const om::LoadedTask& task) { return task.blocks > 1; }));
  std::vector<uint32_t> first;
  for (const int threads : {1, 2, 3, 4}) {
    Session session = Must(Session::Create(model, {.threads = threads}));
    int pixel = 0;
    const std::span<float> input = Must(session.Input<float>(0));
    for (float& element : input) element = static_cast<float>(pixel++ * 37 % 255) / 255;
    for (int run = 0; run < 10; ++run) {
      Must(session.Run());
      if (first.empty()) first = BitsOfOutput(session, 0);
      CHECK(BitsOfOutput(session, 0) == first);
    }
  }
}

TEST_CASE("sessions on different threads share a model") {
  const Model model = Must(Load(ChainImage(8, 64, 20)));
  const auto serve = [&](float value, bool& right) {
    Session session = *Session::Create(model, {.threads = 2});
    const std::vector<float> x(8 * 64, value);
    right = session.BindInput("x", x).ok();
    for (int run = 0; run < 30; ++run)
      right =
          right && session.Run() && Copied<float>(session, "y") == std::vector<float>(x.size(), 21 * value);
  };
  bool first_right = false;
  bool second_right = false;
  std::thread second([&] { serve(2, second_right); });
  serve(3, first_right);
  second.join();
  CHECK(first_right);
  CHECK(second_right);
}

TEST_CASE("the lowest failing block's error names the nodes, and the session goes on") {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor indices = AddInput(plan, "indices", {DataType::kI64, {400}});
  const om::CpuTensor y = AddOutput(plan, "y", {DataType::kF32, {400, 2048}});
  plan.tasks = {CoreGather(image, y, AddWeights(image, Counting({3, 2048})), indices)};
  const Model model = Must(Load(image));

  for (const int threads : {1, 2, 4}) {
    Session session = Must(Session::Create(model, {.threads = threads}));
    const std::span<int64_t> rows = Must(session.Input<int64_t>(0));
    for (int run = 0; run < 10; ++run) {
      for (int64_t i = 0; i < 400; ++i) rows[i] = i < 190 ? 0 : i;
      const Status status = session.Run();
      CHECK(status.code() == Code::kOutOfRange);
      CheckFails(status, "task 0 (Rows, node 'first node', 'second node'): index 190 ");
      std::fill(rows.begin(), rows.end(), 2);
      Must(session.Run());
      CHECK(Must(session.Output<float>(0)).back() == (3 * 2048) - 1);
    }
  }
}

TEST_CASE("threads sleep after a run") {
  const Model model = Must(Load(ChainImage(8, 64, 20)));
  Session session = Must(Session::Create(model, {.threads = 4}));
  // A busy machine may add to one pause's CPU time, but threads that spin add to each.
  double least_seconds = 1;
  for (int run = 0; run < 10; ++run) {
    Must(session.Run());
    const std::clock_t start = std::clock();
    usleep(30000);
    least_seconds = std::min(least_seconds, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  CHECK(least_seconds < 0.003);
}

TEST_CASE("sums keep subnormals and round to nearest on both engines, whatever the caller has set") {
  constexpr int64_t kRows = 2000;
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor a = AddInput(plan, "a", {DataType::kF32, {kRows, 2}});
  const om::CpuTensor b = AddInput(plan, "b", a.type);
  plan.tasks.push_back(CoreRows(image, isa::Opcode::kTAdd, AddOutput(plan, "core", a.type), a, b));
  plan.tasks.push_back(CpuMap(aicpu::Function::kAdd, AddOutput(plan, "cpu", a.type), {a, b}));
  const Model model = Must(Load(image));

  const auto rows_of = [](uint32_t first, uint32_t second) {
    std::vector<uint32_t> bits(2 * kRows, first);
    for (size_t i = 1; i < bits.size(); i += 2) bits[i] = second;
    return bits;
  };
  const auto one = std::bit_cast<uint32_t>(1.0F);
  const std::vector<uint32_t> a_bits = rows_of(5, one);
  const std::vector<uint32_t> b_bits = rows_of(6, std::bit_cast<uint32_t>(1e-10F));

  std::fesetround(FE_UPWARD);
  Session session = *Session::Create(model, {.threads = 3});
  const bool bound = session.BindInputBytes("a", std::as_bytes(std::span(a_bits))) &&
                     session.BindInputBytes("b", std::as_bytes(std::span(b_bits)));
  std::feclearexcept(FE_ALL_EXCEPT);
  const Status status = session.Run();
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  const volatile float tiny = std::bit_cast<float>(5);
  const volatile float sum = tiny + tiny;
  const volatile float above_one = 1 + tiny;
  std::fesetround(FE_TONEAREST);

  REQUIRE((bound && status));
  CHECK(BitsOfOutput(session, "core") == rows_of(11, one));
  CHECK(BitsOfOutput(session, "cpu") == rows_of(11, one));
  CHECK(flags == 0);
  CHECK(std::bit_cast<uint32_t>(+sum) == 10);
  CHECK(std::bit_cast<uint32_t>(+above_one) == one + 1);
}

TEST_CASE("a monitor stands in for each task that is due") {
  struct Recorder final : engine::TaskMonitor {
    Status OnTask(const engine::DueTask& due) override {
      seen.push_back(static_cast<int64_t>(due.index));
      return due.Execute();
    }
    Ints seen;
  } recorder;
  const Model model = Must(Load(EverythingImage()));
  Session session = Must(Session::Create(model, {.monitor = &recorder}));
  Must(session.Input<int64_t>("limit"))[0] = 2;
  Must(session.Run());
  CHECK(ToString(recorder.seen) == "[2,3,4,5,6,8,9,8,9,10]");
}

}  // namespace
}  // namespace omlite::test
