#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "omlite/compiler/compile.h"
#include "omlite/models/properties.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/ranged_graphs.h"

// This file puts its own malloc in front of the C library's, for all of this test program. A sanitizer has
// done so already.
#if defined(__GLIBC__) && !defined(OMLITE_SANITIZE)

namespace {

std::atomic<int64_t> allocations = 0;
std::atomic<int64_t> failing_allocation = -1;

bool Grant() { return allocations++ != failing_allocation; }

}  // namespace

extern "C" {

void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* memory, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

void* malloc(size_t bytes) noexcept { return Grant() ? __libc_malloc(bytes) : nullptr; }
void* realloc(void* memory, size_t bytes) noexcept {
  return Grant() ? __libc_realloc(memory, bytes) : nullptr;
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return Grant() ? __libc_memalign(alignment, bytes) : nullptr;
}

void* calloc(size_t count, size_t bytes) noexcept {
  if (Grant()) return __libc_calloc(count, bytes);
  errno = ENOMEM;  // pthread_create asserts this
  return nullptr;
}

int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  *memory = aligned_alloc(alignment, bytes);
  return *memory != nullptr ? 0 : ENOMEM;
}

}  // extern "C"

namespace omlite::test {
namespace {

template <typename Work>
int64_t AllocationsIn(Work work) {
  const int64_t before = allocations;
  work();
  return allocations - before;
}

TEST_CASE("a network's runs allocate nothing, from the first on") {
  const std::vector<std::byte> bytes = Must(Must(Compile(SourcePath("samples/demo/fashion.onnx"))).Bytes());
  const Model model = Must(Model::FromMemory(bytes));
  for (const int threads : {1, 3}) {
    std::optional<Session> session;
    CHECK(AllocationsIn([&] { session.emplace(*Session::Create(model, {.threads = threads})); }) > 0);
    bool ran = false;
    CHECK(AllocationsIn([&] { ran = session->Run() && session->Run(); }) == 0);
    CHECK(ran);
  }
}

TEST_CASE("binding, gears, control flow, state and failing runs allocate nothing") {
  om::Image image = EverythingImage();
  image.plans.push_back(image.plans[0]);
  om::Task& broken = image.plans[1].tasks[1];
  std::get<om::CoreTask>(broken.work).blocks = 5;
  broken.nodes.assign(20, std::string(300, 'n'));
  const Model model = Must(Load(image));
  Session session = Must(Session::Create(model, {.threads = 2}));
  const std::vector<float> x(8, 1);
  const std::array<int64_t, 1> limit = {4};
  bool right = false;
  Status failure;
  CHECK(AllocationsIn([&] {
          right = session.BindInput("x", x) && session.BindInput("limit", limit) &&
                  session.SetInputShape("x", {2, 4}) && session.Run() &&
                  session.Output<int64_t>("counted")->size() == 4 && session.SetGear(1);
          session.ResetState();
          failure = session.Run();
        }) == 0);
  CHECK(right);
  CheckFails(failure, "and 19 more): ");
  CheckFails(failure, "block 2");
}

TEST_CASE("changing shapes, being refused them, and running at them allocate nothing") {
  const CompileOptions options{.properties = {{om::DimensionKey("x", 1), "width"}}};
  const std::vector<std::byte> bytes = Must(Must(Compile(GraphFrom(kRangedGraph), options)).Bytes());
  const Model model = Must(Model::FromMemory(bytes));
  Session session = Must(Session::Create(model, {.threads = 2}));
  bool right = true;
  std::array<Status, 3> failures;
  CHECK(AllocationsIn([&] {
          for (const int64_t n : {40, 1, 17, 24}) {
            session.Input<int64_t>("count")->front() = n / 2;
            right = right && session.SetInputShape("x", {n, 8}) &&
                    session.SetInputShape("other", {n / 2, 8}) && session.Run() &&
                    session.OutputShape("head")->front() == n / 2;
          }
          session.SetSeed(1);
          failures[0] = session.SetInputShape("x", {41, 8});
          failures[1] = session.SetInputShape("x", {4, 9});
          right = right && session.SetInputShape("x", {2, 8});
          failures[2] = session.Run();
        }) == 0);
  CHECK(right);
  CheckFails(failures[0], "from 1 to 40");
  CheckFails(failures[1], "--dim width=8~9");
  CheckFails(failures[2], "m must be at most n");
}

TEST_CASE("a growing state's steps allocate nothing, nor do saving it and cutting it back") {
  const Model model = Must(Model::FromCopy(
      Must(Must(Compile(GraphFrom(kGrowingGraph), {.states = {{"present", "past"}}})).Bytes())));
  Session session = Must(Session::Create(model, {.threads = 2}));
  std::array<std::byte, 1000> room{};
  bool right = true;
  Status full;
  CHECK(AllocationsIn([&] {
          for (const int64_t count : {5, 1, 1, 4})
            right = right && session.SetInputShape("x", {2, count, 3}) && session.Run();
          full = session.Run();
          const std::span saved = std::span(room).first(session.saved_state_bytes());
          right =
              right && session.SaveState(saved) && session.TruncateState(2) && session.RestoreState(saved);
        }) == 0);
  CHECK(right);
  CheckFails(full, "the state is full");
}

TEST_CASE("each allocation that fails while loading is an error") {
  std::vector<std::byte> bytes;
  SUBCASE("fixed") { bytes = BytesOf(EverythingImage()); }
  SUBCASE("open") { bytes = Must(Must(Compile(GraphFrom(kRangedStateGraph))).Bytes()); }
  const auto load = [&] {
    const Result<Model> model = Model::FromCopy(bytes);
    return model ? Session::Create(*model, {.threads = 2}).code() : model.code();
  };
  REQUIRE(load() == Code::kOk);
  const int64_t count = AllocationsIn(load);
  CHECK(count < 50);
  for (int64_t i = 0; i < count; ++i) {
    failing_allocation = allocations + i;
    const Code code = load();
    failing_allocation = -1;
    CHECK(code == Code::kOutOfMemory);
  }
}

}  // namespace
}  // namespace omlite::test

#endif
