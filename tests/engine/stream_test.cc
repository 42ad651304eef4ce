#include "omlite/engine/stream.h"

#include <semaphore>

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"

namespace omlite::test {
namespace {

using std::chrono_literals::operator""ms;

TEST_CASE("a stream runs its work in order on another thread") {
  const Model model = Must(Load(DoublingImage()));
  Session session = Must(Session::Create(model));
  Stream stream = Must(Stream::Create());
  std::vector<float> results;
  for (const float x : {1.0F, 2.0F, 3.0F}) {
    Must(stream.Enqueue([&, x] {
      (*session.Input<float>(0))[0] = x;
      return stream.IsCurrentThread() ? Ok() : Status(Code::kInternal, "the wrong thread");
    }));
    Must(stream.Run(session));
    Must(stream.Enqueue([&] {
      results.push_back((*session.Output<float>(0))[0]);
      return Ok();
    }));
  }
  Must(stream.Synchronize());
  CHECK(!stream.IsCurrentThread());
  CHECK(results == std::vector<float>{2, 4, 6});
}

TEST_CASE("streams overlap, unless an event orders them") {
  std::binary_semaphore gate(0);
  Stream held = Must(Stream::Create());
  Stream other = Must(Stream::Create());
  const Event start = Must(held.Record());
  Must(held.Enqueue([&] {
    gate.acquire();
    return Ok();
  }));
  const Event end = Must(held.Record());
  Must(start.Wait());
  Must(Must(other.Record()).Wait());

  Must(other.Wait(end));
  const Event after = Must(other.Record());
  CHECK(!after.WaitFor(10ms));
  CHECK(!held.WaitFor(0ms));
  CheckFails(end.MillisecondsSince(start), "not been reached");
  gate.release();
  CHECK(held.WaitFor(60000ms));
  Must(after.Wait());
  CHECK(Must(end.MillisecondsSince(start)) >= 10);
}

TEST_CASE("a stream reports its first failure once, and events pass it on") {
  Stream stream = Must(Stream::Create());
  Stream other = Must(Stream::Create());
  Must(stream.Enqueue([&] { return stream.Synchronize(); }));
  Must(stream.Enqueue([] { return Status(Code::kIo, "second"); }));
  Must(other.Wait(Must(stream.Record())));
  CheckFails(other.Synchronize(), "own work");
  CheckFails(stream.Synchronize(), "own work");
  Must(stream.Synchronize());
}

TEST_CASE("a stream finishes its work before it ends") {
  int done = 0;
  {
    Stream stream = Must(Stream::Create());
    for (int i = 0; i < 100; ++i) {
      Must(stream.Enqueue([&] {
        ++done;
        return Ok();
      }));
    }
  }
  CHECK(done == 100);
}

}  // namespace
}  // namespace omlite::test
