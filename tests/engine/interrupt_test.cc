#include <atomic>
#include <chrono>
#include <thread>

#include "omlite/backend/isa/encoder.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"

namespace omlite::test {
namespace {

RunOptions DeadlineSoon() { return {.deadline = RunOptions::Clock::now() + std::chrono::milliseconds(20)}; }

enum class Endless : uint8_t { kEmptyLoopTask, kLoopTask, kProgram };

/// Ends only if its input "go" is false, and then has doubled x.
om::Image EndlessImage(Endless kind) {
  om::Image image = DoublingImage();
  om::Plan& plan = image.plans[0];
  const om::CpuTensor go = AddInput(plan, "go", {DataType::kBool, {}});
  om::Task endless{om::LoopTask{go.buffer, {}}, "While", {"forever"}};
  if (kind == Endless::kLoopTask) std::get<om::LoopTask>(endless.work).body = plan.tasks;
  if (kind == Endless::kProgram) {
    const std::vector<isa::Statement> code = {{isa::Opcode::kLoop, 1, {}, {{0}, {INT64_MAX}, {1}}},
                                              {isa::Opcode::kEndLoop}};
    const om::Task spin{om::CoreTask{image.programs.Add(isa::Encode({}, code)), 5}, "Spin", {"forever"}};
    endless.work = om::BranchTask{go.buffer, {spin}, {}};
  }
  plan.tasks.insert(plan.tasks.begin(), endless);
  plan.allocations.clear();  // they would tell check mode that x dies with the first task
  return image;
}

void CheckStillUsable(Session& session, const RunOptions& options) {
  Must(session.InputBytes("go"))[0] = std::byte{0};
  std::ranges::fill(Must(session.Input<float>(0)), 3);
  Must(session.Run(options));
  CHECK(Copied<float>(session, 0) == std::vector<float>(8, 6));
}

TEST_CASE("a deadline or another thread ends an endless loop or program, and the session goes on") {
  for (const Endless kind : {Endless::kEmptyLoopTask, Endless::kLoopTask, Endless::kProgram}) {
    const Model model = Must(Load(EndlessImage(kind)));
    for (const SessionOptions& options : {SessionOptions{}, {.threads = 3}, {.check = true}}) {
      CAPTURE(static_cast<int>(kind));
      CAPTURE(options.threads);
      Session session = Must(Session::Create(model, options));
      Must(session.InputBytes("go"))[0] = std::byte{1};
      std::ranges::fill(Must(session.Input<float>(0)), 1);

      const RunOptions soon = DeadlineSoon();
      const Status late = session.Run(soon);
      CHECK(late.code() == Code::kDeadlineExceeded);
      CHECK(RunOptions::Clock::now() >= soon.deadline);
      CheckFails(late, "): the run passed its deadline");

      std::atomic<bool> cancel = false;
      std::thread other([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        cancel = true;
      });
      CHECK(session.Run({.cancel = &cancel}).code() == Code::kCancelled);
      other.join();

      cancel = false;
      CheckStillUsable(session, {RunOptions::Clock::now() + std::chrono::hours(1), &cancel});
    }
  }
}

TEST_CASE("a run that is cancelled or late before it starts does nothing") {
  const Model model = Must(Load(DoublingImage()));
  Session session = Must(Session::Create(model));
  const std::vector<float> x(8, 1);
  std::vector<float> y(8, -1);
  Must(session.BindInput(0, x));
  Must(session.BindOutput(0, y));
  const std::atomic<bool> cancel = true;
  CHECK(session.Run({.cancel = &cancel}).code() == Code::kCancelled);
  CHECK(session.Run({.deadline = RunOptions::Clock::now()}).code() == Code::kDeadlineExceeded);
  CHECK(y == std::vector<float>(8, -1));
  Must(session.Run());
  CHECK(y == std::vector<float>(8, 2));
}

TEST_CASE("a stream's run takes a deadline") {
  const Model model = Must(Load(EndlessImage(Endless::kProgram)));
  Session session = Must(Session::Create(model, {.threads = 2}));
  Must(session.InputBytes("go"))[0] = std::byte{1};
  Stream stream = Must(Stream::Create());
  Must(stream.Run(session, DeadlineSoon()));
  CHECK(stream.Synchronize().code() == Code::kDeadlineExceeded);
  CheckStillUsable(session, {});
}

}  // namespace
}  // namespace omlite::test
