// What the application and its system may do to the runtime: change its file, fork, or give it little stack.

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <semaphore>

#include "omlite/base/limits.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/tests/portable/least_stack.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

/// y = w + w, where w counts from 0.
om::Image DoubledWeightsImage(int64_t rows) {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor w = AddWeights(image, Counting({rows, 256}));
  plan.tasks = {CoreRows(image, isa::Opcode::kTAdd, AddOutput(plan, "y", w.type), w, w)};
  return image;
}

bool RunsToDoubledWeights(Session& session) {
  std::vector<float> y(session.outputs()[0].bytes / sizeof(float));
  if (!session.BindOutput("y", y) || !session.Run()) return false;
  float count = 0;
  return std::ranges::all_of(y, [&](float value) { return value == 2 * count++; });
}

struct BeforeEachTask final : engine::TaskMonitor {
  Status OnTask(const engine::DueTask& due) override {
    action();
    return due.Execute();
  }
  std::function<void()> action;
};

TEST_CASE("a model's file may be truncated, overwritten or deleted in the middle of a run") {
  const Scratch folder;
  const std::string path = folder / "m.om";
  const std::vector<std::function<void()>> changes = {
      [&] { std::filesystem::resize_file(path, 0); },
      [&] { folder.Write("m.om", std::string(std::filesystem::file_size(path), '\xFF')); },
      [&] { std::filesystem::remove(path); }};
  for (const int64_t rows : {16, 4000}) {  // below and above a huge page
    for (const auto& change : changes) {
      Must(om::WriteFile(DoubledWeightsImage(rows), path));
      const Model model = Must(Model::Open(path));
      BeforeEachTask monitor;
      monitor.action = change;
      Session session = Must(Session::Create(model, {.monitor = &monitor}));
      CHECK(RunsToDoubledWeights(session));
      CHECK(model.outputs()[0].name == "y");
      Session later = Must(Session::Create(model));
      CHECK(RunsToDoubledWeights(later));
    }
  }
}

/// Whether `work` returns true in a forked child, without hanging.
bool HoldsInChild(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int ending = -1;
  return waitpid(child, &ending, 0) == child && ending == 0;
}

TEST_CASE("a forked child may run and destroy a session") {
  const Model model = Must(Load(DoubledWeightsImage(64)));
  std::optional<Session> session = Must(Session::Create(model, {.threads = 4}));
  for (const int pause : {0, 50'000}) {  // with the workers spinning, and asleep
    CHECK(RunsToDoubledWeights(*session));
    usleep(pause);
    CHECK(HoldsInChild([&] {
      const bool right = RunsToDoubledWeights(*session);
      session.reset();
      return right;
    }));
  }
}

TEST_CASE("a forked child gets errors from a stream and its events, and may destroy them") {
  std::binary_semaphore gate(0);
  std::optional<Stream> stream = Must(Stream::Create());
  const Event reached = Must(stream->Record());
  Must(reached.Wait());
  Must(stream->Enqueue([&] {
    gate.acquire();
    return Ok();
  }));
  const Event pending = Must(stream->Record());
  const auto blames_fork = [](const Status& status) {
    return status.code() == Code::kUnsupported &&
           std::string(status.message()).find("fork") != std::string::npos;
  };
  const std::chrono::hours ages(1);
  CHECK(HoldsInChild([&] { return blames_fork(stream->Enqueue([] { return Ok(); })); }));
  CHECK(HoldsInChild([&] { return blames_fork(stream->Record().status()); }));
  CHECK(HoldsInChild([&] { return blames_fork(stream->Synchronize()) && !stream->WaitFor(ages); }));
  CHECK(HoldsInChild([&] { return blames_fork(pending.Wait()) && !pending.WaitFor(ages); }));
  CHECK(HoldsInChild([&] { return reached.Wait().ok() && reached.WaitFor(ages); }));
  CHECK(HoldsInChild([&] {
    stream.reset();
    return true;
  }));
  gate.release();
  Must(stream->Synchronize());
}

TEST_CASE("the stated stack holds the deepest loops, and an error at their bottom") {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor always = AddInput(plan, "always", {DataType::kBool, {}});
  const om::CpuTensor indices = AddInput(plan, "indices", {DataType::kI64, {1}});
  const om::CpuTensor y = AddOutput(plan, "y", {DataType::kF32, {1, 8}});
  plan.tasks = {CoreGather(image, y, AddWeights(image, Counting({3, 8})), indices)};
  for (size_t depth = 0; depth < kMaxTaskNesting; ++depth)
    plan.tasks = {{om::LoopTask{always.buffer, plan.tasks}, "While"}};
  const Model model = Must(Load(image));
  for (const bool check : {false, true}) {
    Session session = Must(Session::Create(model, {.check = check}));
    Must(session.InputBytes("always"))[0] = std::byte{1};
    Must(session.Input<int64_t>("indices"))[0] = 3;
    CheckFails(RunOnLeastStack(session), "index 3 ");
  }
}

}  // namespace
}  // namespace omlite::test
